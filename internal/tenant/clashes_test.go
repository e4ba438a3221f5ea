package tenant

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"moorage.dev/moorage/api/v1alpha1"
)

func TestTheTenantThatReachesIntoAnothersVMIDsIsRefused(t *testing.T) {
	tenants := make([]v1alpha1.ProxmoxTenant, 2)
	first, second := &tenants[0], &tenants[1]
	first.Name, first.Spec = "a", v1alpha1.ProxmoxTenantSpec{Pool: "a", VMIDs: v1alpha1.VMIDRange{First: 100, Last: 250}}
	second.Name, second.Spec = "b", v1alpha1.ProxmoxTenantSpec{Pool: "b", VMIDs: v1alpha1.VMIDRange{First: 200, Last: 299}}
	check := func(t *v1alpha1.ProxmoxTenant) error { return CheckClashes(t, v1alpha1.SiteTemplates{}, tenants) }
	assert.NoError(t, check(first), "of two new tenants, the older wins")
	assert.ErrorContains(t, check(second), "of tenant a")

	first.Status.VMIDs, second.Status.VMIDs = v1alpha1.VMIDRange{First: 100, Last: 199}, second.Spec.VMIDs
	assert.ErrorContains(t, check(first), "of tenant b", "the older one was widened")
	assert.NoError(t, check(second))
}

func TestTenantsShareNoSeedStorageOrToken(t *testing.T) {
	tenants := make([]v1alpha1.ProxmoxTenant, 3)
	for i, name := range []string{"a", "b", "made"} {
		tenants[i].Name, tenants[i].Spec = name, v1alpha1.ProxmoxTenantSpec{Pool: name, VMIDs: v1alpha1.VMIDRange{First: int32(100 + i), Last: int32(100 + i)}}
	}
	first, second := &tenants[0], &tenants[1]
	first.Spec.Existing = &v1alpha1.ExistingAccess{TokenSecret: "a", SeedStorage: "a"}
	check := func(t *v1alpha1.ProxmoxTenant) error {
		return CheckClashes(t, v1alpha1.SiteTemplates{ImportStorage: "images"}, tenants)
	}
	for want, access := range map[string]v1alpha1.ExistingAccess{
		"seeds of tenant a":    {TokenSecret: "b", SeedStorage: "a"},
		"token of tenant a":    {TokenSecret: "a", SeedStorage: "b"},
		"seeds of tenant made": {TokenSecret: "b", SeedStorage: "moorage-seed-made"},
		"the site's images":    {TokenSecret: "b", SeedStorage: "images"},
	} {
		second.Spec.Existing = &access
		assert.ErrorContains(t, check(second), want)
		assert.NoError(t, check(first), want)
		assert.NoError(t, check(&tenants[2]), want)
	}
}

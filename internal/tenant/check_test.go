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

package image

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/scheme"
	"moorage.dev/moorage/internal/talos"
)

func holding(objects ...client.Object) client.Reader {
	return fake.NewClientBuilder().WithScheme(scheme.New()).WithObjects(objects...).Build()
}

func oldTalos() *v1alpha1.ProxmoxImage {
	return &v1alpha1.ProxmoxImage{ObjectMeta: metav1.ObjectMeta{Name: "old"}, Spec: v1alpha1.ProxmoxImageSpec{
		Site: "site", URL: talos.ImageURL("http://127.0.0.1", talos.DefaultSchematic, "v1.11.5"), Templates: []v1alpha1.Template{{VMID: 9000}},
	}}
}

func tenantOf(site, defaultImage string, images ...string) *v1alpha1.ProxmoxTenant {
	return &v1alpha1.ProxmoxTenant{ObjectMeta: metav1.ObjectMeta{Name: "acme"}, Spec: v1alpha1.ProxmoxTenantSpec{Site: site, DefaultImage: defaultImage, Images: images}}
}

func zoneWith(image string) *v1alpha1.ProxmoxNetworkZone {
	zone := &v1alpha1.ProxmoxNetworkZone{ObjectMeta: metav1.ObjectMeta{Name: "zone"}}
	zone.Spec.Egress = &v1alpha1.ZoneEgress{Image: image}
	return zone
}

func TestUsed(t *testing.T) {
	inTenant, byTag := metav1.ObjectMeta{Namespace: "acme", Name: "a"}, v1alpha1.ImageSelector{Tags: []string{"talos-v1.11.5"}}
	pool := func(selector v1alpha1.ImageSelector) client.Object {
		template := &v1alpha1.ProxmoxMachineTemplate{ObjectMeta: inTenant}
		template.Spec.Template.Spec.Image = selector
		return template
	}
	// machine has been made from an image, unless that is empty.
	machine := func(selector v1alpha1.ImageSelector, from string) client.Object {
		m := &v1alpha1.ProxmoxMachine{ObjectMeta: inTenant}
		if m.Spec.Image = selector; from != "" {
			m.Spec.ProviderID, m.Spec.Placement = "made", &v1alpha1.Placement{Image: from}
		}
		return m
	}
	borrower := func(site string) client.Object {
		return &v1alpha1.ProxmoxImage{
			ObjectMeta: metav1.ObjectMeta{Name: "tagged"}, Spec: v1alpha1.ProxmoxImageSpec{Site: site},
			Status: v1alpha1.ProxmoxImageStatus{Templates: oldTalos().Spec.Templates},
		}
	}
	movedOn := tenantOf("site", "new")
	for name, c := range map[string]struct {
		objects []client.Object
		used    bool
	}{
		"a tenant's default":            {[]client.Object{tenantOf("site", "old")}, true},
		"the first that it is granted":  {[]client.Object{tenantOf("site", "", "old", "new")}, true},
		"a tenant with no default":      {[]client.Object{tenantOf("site", "")}, true},
		"gateways":                      {[]client.Object{zoneWith("old")}, true},
		"a pool, by tag":                {[]client.Object{movedOn, pool(byTag)}, true},
		"a pool, by VMID":               {[]client.Object{movedOn, pool(v1alpha1.ImageSelector{VMID: 9000})}, true},
		"a machine yet to be made":      {[]client.Object{movedOn, machine(byTag, "")}, true},
		"a machine of a former default": {[]client.Object{movedOn, machine(v1alpha1.ImageSelector{}, "old")}, true},
		"another image":                 {[]client.Object{borrower("site")}, true},

		"a pool of the new default":  {[]client.Object{movedOn, pool(v1alpha1.ImageSelector{})}, false},
		"a pool without the grant":   {[]client.Object{tenantOf("site", "", "new"), pool(byTag)}, false},
		"a machine of another image": {[]client.Object{movedOn, machine(byTag, "new")}, false},
		"another site":               {[]client.Object{tenantOf("other", ""), pool(byTag), borrower("other")}, false},
	} {
		got, err := used(t.Context(), holding(append(c.objects, oldTalos())...), oldTalos())
		require.NoError(t, err)
		assert.Equal(t, c.used, got, name)
	}
}

func TestTalosVersionPassesOverTheGatewaysImage(t *testing.T) {
	debian := &v1alpha1.ProxmoxImage{ObjectMeta: metav1.ObjectMeta{Name: "debian"}, Spec: v1alpha1.ProxmoxImageSpec{Site: "site"}}
	version, err := TalosVersion(t.Context(), holding(oldTalos(), debian, zoneWith("debian")), tenantOf("site", ""), v1alpha1.ImageSelector{})
	require.NoError(t, err)
	assert.Equal(t, "v1.11.5", version)
}

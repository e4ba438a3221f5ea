package handover

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/scheme"
)

var allKinds = scheme.New()

func inPlatform(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "platform", Name: name}
}

// siteWithMachine has the site last.
func siteWithMachine() []client.Object {
	pool := ipamv1.IPPoolReference{APIGroup: v1alpha1.GroupVersion.Group, Kind: "AddressPool", Name: "default"}
	return []client.Object{
		&corev1.Secret{ObjectMeta: inPlatform("data"), Data: map[string][]byte{"value": []byte("x")}},
		&ipamv1.IPAddress{ObjectMeta: inPlatform("one-net0"), Spec: ipamv1.IPAddressSpec{PoolRef: pool, Address: "192.0.2.9"}},
		&ipamv1.IPAddressClaim{ObjectMeta: inPlatform("one-net0"), Spec: ipamv1.IPAddressClaimSpec{PoolRef: pool}},
		&v1alpha1.ProxmoxMachine{ObjectMeta: inPlatform("one"), Spec: v1alpha1.ProxmoxMachineSpec{
			Standalone: &v1alpha1.Standalone{UserDataSecret: "data"}, ProviderID: "proxmox://one",
		}},
		&v1alpha1.ProxmoxTenant{ObjectMeta: metav1.ObjectMeta{Name: "platform"}, Spec: v1alpha1.ProxmoxTenantSpec{Site: "lab"}},
		&v1alpha1.ProxmoxSite{ObjectMeta: metav1.ObjectMeta{Name: "lab", UID: "old"}},
	}
}

func TestWholeCutShortAfterAnyWriteNeverHasTwoManagersAndCanBeRepeated(t *testing.T) {
	cut := errors.New("cut short")
	for allowed, finished := 1, false; !finished; allowed++ {
		left := allowed
		count := func(err error) error {
			if left--; left == 0 {
				return cut
			}
			return err
		}
		fragile := interceptor.Funcs{
			Create: func(ctx context.Context, c client.WithWatch, o client.Object, options ...client.CreateOption) error {
				return count(c.Create(ctx, o, options...))
			},
			Patch: func(ctx context.Context, c client.WithWatch, o client.Object, patch client.Patch, options ...client.PatchOption) error {
				return count(c.Patch(ctx, o, patch, options...))
			},
		}
		from := fake.NewClientBuilder().WithScheme(allKinds).WithObjects(siteWithMachine()...).WithInterceptorFuncs(fragile).Build()
		to := fake.NewClientBuilder().WithScheme(allKinds).WithInterceptorFuncs(fragile).Build()
		has := func(c client.Client, o client.Object) bool {
			return c.Get(t.Context(), client.ObjectKeyFromObject(o), o) == nil
		}

		err := Whole(t.Context(), from, to, "lab", "heir")
		if finished = err == nil; !finished {
			require.ErrorIs(t, err, cut)
		}
		site, machine := &v1alpha1.ProxmoxSite{ObjectMeta: metav1.ObjectMeta{Name: "lab"}}, &v1alpha1.ProxmoxMachine{ObjectMeta: inPlatform("one")}
		require.True(t, has(from, site) && has(from, machine))
		assert.Equal(t, "heir", site.Annotations[v1alpha1.HandedOverAnnotation], "the old plane stops with the first write")
		assert.True(t, !condition.Moving(machine) || has(to, siteWithMachine()[5]), "until the site has arrived, it can be taken back")

		left = -1
		require.NoError(t, Whole(t.Context(), from, to, "lab", "heir"))
		for _, object := range siteWithMachine() {
			assert.True(t, has(to, object), describe(object))
			assert.Empty(t, object.GetAnnotations(), describe(object))
		}
		assert.True(t, has(from, machine) && condition.Moving(machine))
	}
}

func TestWholeRefusesWhatItWouldLeaveBehind(t *testing.T) {
	for _, object := range []client.Object{
		&v1alpha1.ProxmoxInstance{ObjectMeta: inPlatform("database")},
		&v1alpha1.ProxmoxVolume{ObjectMeta: inPlatform("retained")},
		&v1alpha1.ProxmoxMachine{ObjectMeta: inPlatform("worker")},
		&ipamv1.IPAddressClaim{ObjectMeta: inPlatform("of-another-provider")},
	} {
		from := fake.NewClientBuilder().WithScheme(allKinds).WithObjects(append(siteWithMachine(), object)...).Build()
		assert.ErrorContains(t, Whole(t.Context(), from, nil, "lab", "heir"), "would stay behind: "+describe(object))
	}
}

package ipam

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/plane/planetest"
)

func assertOwners(t *testing.T, address *ipamv1.IPAddress, claim *ipamv1.IPAddressClaim, pool *v1alpha1.AddressPool) {
	t.Helper()
	assert.ElementsMatch(t, []metav1.OwnerReference{
		{APIVersion: "ipam.cluster.x-k8s.io/v1beta2", Kind: "IPAddressClaim", Name: claim.Name, UID: claim.UID, Controller: new(true), BlockOwnerDeletion: new(true)},
		{APIVersion: "moorage.dev/v1alpha1", Kind: "AddressPool", Name: pool.Name, UID: pool.UID, Controller: new(false), BlockOwnerDeletion: new(true)},
	}, address.OwnerReferences)
	assert.Equal(t, []string{"ipam.cluster.x-k8s.io/protect-address"}, address.Finalizers)
	assert.Equal(t, []string{v1alpha1.Finalizer}, claim.Finalizers)
}

func TestAClaimsLifeWithWebhooksAndGarbageCollection(t *testing.T) {
	w := worldIn(t, planetest.Start(t, planetest.Options{ClusterAPI: true}))
	w.run()
	pool := w.pool("net", "", 1, 4)
	claim := w.claim("one", "net")
	address := w.served(claim)
	assert.Equal(t, ipamv1.IPAddressSpec{
		ClaimRef: ipamv1.IPAddressClaimReference{Name: "one"}, PoolRef: claim.Spec.PoolRef,
		Address: "192.0.2.2", Prefix: new(int32(24)), Gateway: "192.0.2.1",
	}, address.Spec)
	assertOwners(t, address, claim, pool)
	w.counts(pool, 3, 1, 2)

	foreground := client.PropagationPolicy(metav1.DeletePropagationForeground)
	require.NoError(t, w.env.Client.Delete(t.Context(), pool, foreground))
	w.reaches(pool, "Deleting")
	require.NoError(t, w.env.Client.Delete(t.Context(), claim, foreground))
	w.gone(claim)
	w.gone(address)
	w.gone(pool)
}

func TestOtherProvidersClaimsAreLeftAlone(t *testing.T) {
	w := newWorld(t)
	w.run()
	w.pool("net", "", 10, 20)
	otherGroup, otherKind := newClaim("group", "net"), newClaim("kind", "net")
	otherGroup.Spec.PoolRef.APIGroup, otherKind.Spec.PoolRef.Kind = "ipam.example.com", "Other"
	w.create(otherGroup)
	w.create(otherKind)
	assert.Equal(t, "192.0.2.10", w.take("ours", "net"))
	for _, claim := range []*ipamv1.IPAddressClaim{otherGroup, otherKind} {
		version := claim.ResourceVersion
		require.NoError(t, w.get(claim))
		assert.Equal(t, version, claim.ResourceVersion)
	}
}

func TestAWaitingClaimSaysWhyAndIsServedByItself(t *testing.T) {
	w := newWorld(t)
	w.run()
	first := w.claim("first", "net")
	assert.Contains(t, w.reaches(first, "PoolNotReady"), "AddressPool net does not exist in namespace "+w.namespace)

	pool := newPool(w.namespace, "net", w.segment, "", 10, 9)
	pool.OwnerReferences = []metav1.OwnerReference{{APIVersion: "moorage.dev/v1alpha1", Kind: "ProxmoxTenant", Name: "blue", UID: "1"}}
	w.create(pool)
	w.reaches(pool, "InvalidAddresses")
	assert.Contains(t, w.reaches(first, "PoolNotReady"), "AddressPool net is not Ready: range 192.0.2.10-192.0.2.9 runs backwards")
	w.resize(pool, 10, 10)
	w.served(first)
	w.reaches(pool, "Ready")

	second, third := w.claim("second", "net"), w.claim("third", "net")
	assert.Equal(t, "AddressPool net is exhausted: 1 of 1 addresses are in use; widen the addresses of network net in ProxmoxTenant blue",
		w.reaches(third, "PoolExhausted"))
	assert.Contains(t, w.reaches(pool, "Exhausted"), "1 of 1 addresses are in use; widen")

	w.delete(first)
	assert.Equal(t, "192.0.2.10", w.served(second).Spec.Address)
	w.resize(pool, 10, 11)
	assert.Equal(t, "192.0.2.11", w.served(third).Spec.Address)
	w.reaches(pool, "Ready")
	w.counts(pool, 2, 2, 0)
}

func TestAFreedAddressIsReusedLastEvenAfterARestart(t *testing.T) {
	w := newWorld(t)
	stop := w.run()
	w.pool("net", "", 10, 11)
	claim := w.claim("one", "net")
	address := w.served(claim)
	w.delete(claim)
	w.gone(claim)
	w.gone(address)
	stop()
	w.run()
	assert.Equal(t, "192.0.2.11", w.take("two", "net"))
	assert.Equal(t, "192.0.2.10", w.take("three", "net"))
}

func TestAPausedClustersClaimsStayAsTheyAre(t *testing.T) {
	w := newWorld(t)
	w.run()
	w.pool("net", "", 10, 20)
	claim := newClaim("one", "net")
	claim.Spec.ClusterName = "blue"
	w.create(claim)
	assert.Contains(t, w.reaches(claim, "AllocationFailed"), "Cluster blue does not exist")

	cluster := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Name: "blue"}, Spec: clusterv1.ClusterSpec{Paused: new(true)}}
	w.create(cluster)
	assert.Equal(t, "192.0.2.10", w.take("later", "net"), "the paused claim came first")
	w.patch(cluster, `{"spec":{"paused":false}}`)
	address := w.served(claim)

	w.patch(cluster, `{"metadata":{"annotations":{%q:""}}}`, clusterv1.PausedAnnotation)
	w.delete(claim)
	w.take("still-later", "net")
	require.NoError(t, w.get(address), "released while paused")

	w.delete(cluster)
	w.gone(claim)
	w.gone(address)
}

func TestDeletionForAMoveReleasesNothing(t *testing.T) {
	w := newWorld(t)
	w.run()
	pool, claim := w.pool("net", "", 10, 20), w.claim("one", "net")
	address := w.served(claim)
	move := func(obj client.Object) {
		w.patch(obj, `{"metadata":{"annotations":{"clusterctl.cluster.x-k8s.io/delete-for-move":""}}}`)
		w.delete(obj)
		w.gone(obj)
	}
	move(claim)
	move(pool)
	require.NoError(t, w.get(address))
	require.False(t, deleting(address))
	move(address)
}

func TestAnAddressInUseSurvivesItsDeletion(t *testing.T) {
	w := newWorld(t)
	w.run()
	w.pool("net", "", 10, 10)
	claim := w.claim("one", "net")
	address := w.served(claim)
	w.delete(address)
	next := w.claim("two", "net")
	w.reaches(next, "PoolExhausted")
	require.NoError(t, w.get(address))
	w.delete(claim)
	w.served(next)
}

func TestARestoredClaimKeepsItsAddress(t *testing.T) {
	for name, restore := range map[string]func(*world, *v1alpha1.AddressPool, *ipamv1.IPAddressClaim, *ipamv1.IPAddress){
		"all before the controller starts": func(w *world, pool *v1alpha1.AddressPool, claim *ipamv1.IPAddressClaim, address *ipamv1.IPAddress) {
			claim.Annotations, address.Annotations = nil, nil
			w.create(pool)
			w.create(claim)
			w.create(address)
			w.run()
		},
		"the address before its claim": func(w *world, pool *v1alpha1.AddressPool, claim *ipamv1.IPAddressClaim, address *ipamv1.IPAddress) {
			w.run()
			w.create(address)
			w.create(pool)
			w.counts(pool, 11, 1, 10)
			w.create(claim)
		},
		"the claim without its address": func(w *world, pool *v1alpha1.AddressPool, claim *ipamv1.IPAddressClaim, _ *ipamv1.IPAddress) {
			w.run()
			w.create(claim)
			w.reaches(claim, "PoolNotReady")
			w.create(pool)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			stop := w.run()
			pool, other := w.pool("net", "", 10, 20), w.claim("other", "net")
			otherAddress := w.served(other)
			claim := w.claim("one", "net")
			address := w.served(claim)
			stop()
			w.lose(pool, claim, address, other, otherAddress)

			pool, claim = restored(pool), restored(claim)
			restore(w, pool, claim, restored(address))
			assertOwners(t, w.served(claim), claim, pool)
			assert.Equal(t, []string{"192.0.2.11"}, w.addresses())
			w.counts(pool, 11, 1, 10)
		})
	}
}

func TestARestoredAddressThatWasGivenAwayIsRefused(t *testing.T) {
	w := newWorld(t)
	w.run()
	w.pool("net", "", 10, 10)
	old := w.claim("old", "net")
	oldAddress := restored(w.served(old))
	old = restored(old)
	w.delete(old)
	current := w.claim("current", "net")
	w.served(current)

	w.create(oldAddress)
	w.create(old)
	assert.Contains(t, w.reaches(old, "AllocationFailed"), "192.0.2.10 from AddressPool net is also in another IPAddress")
	assert.Empty(t, old.Status.AddressRef)
	w.served(current)
}

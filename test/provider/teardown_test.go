package provider

import (
	"fmt"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
)

// tearDown deletes whatever a scenario has made, which must leave nothing behind.
func (s *scene) tearDown() {
	inNamespace, labelled := client.InNamespace(s.Name), client.MatchingLabels{lab.Label: s.Name}
	s.deleteAll(&v1alpha1.ProxmoxMachineList{}, inNamespace)
	s.deleteAll(&v1alpha1.ProxmoxClusterList{}, inNamespace)
	s.deleteAll(&v1alpha1.ProxmoxImageList{}, labelled)
	s.Evict(s.Pool())
	s.deleteAll(&v1alpha1.ProxmoxTenantList{}, labelled)
	s.deleteAll(&v1alpha1.ProxmoxSiteList{}, labelled)
	for _, list := range []client.ObjectList{&ipamv1.IPAddressClaimList{}, &ipamv1.IPAddressList{}, &v1alpha1.AddressPoolList{}} {
		s.awaitNone(list, inNamespace)
	}
	for key := range s.Own() {
		assert.NotRegexp(s.T, "^guest |^volume |^ha |"+s.Name, key, "left behind")
	}
}

// tearDownNetworks deletes in no helpful order. tearDown then finds any ACL, pool or address that is left.
func (s *scene) tearDownNetworks() {
	ctx := s.T.Context()
	require.NoError(s.T, s.Env.Client.DeleteAllOf(ctx, &v1alpha1.ProxmoxNetworkZone{}, client.MatchingLabels{lab.Label: s.Name}))
	for _, namespace := range []string{s.Name, s.Name + "-b"} {
		require.NoError(s.T, s.Env.Client.DeleteAllOf(ctx, &appsv1.VirtualPrivateCloud{}, client.InNamespace(namespace)))
		s.deleteAll(&v1alpha1.ProxmoxMachineList{}, client.InNamespace(namespace))
		s.awaitNone(&appsv1.VirtualPrivateCloudList{}, client.InNamespace(namespace))
	}
	s.awaitNone(&v1alpha1.ProxmoxNetworkZoneList{}, client.MatchingLabels{lab.Label: s.Name})
	assert.Subset(s.T, []string{"100"}, s.vlansOf(s.Name))
	s.tearDown()
}

func (s *scene) tearDownInstances() {
	s.deleteAll(&v1alpha1.ProxmoxInstanceList{}, client.InNamespace(s.Name))
	var holders v1alpha1.ProxmoxMachineList
	require.NoError(s.T, s.Env.Client.List(s.T.Context(), &holders, client.InNamespace(s.Name)))
	for i := range holders.Items {
		s.Edit(&holders.Items[i], func() {
			for j := range holders.Items[i].Spec.Replica().Disks {
				holders.Items[i].Spec.Replica().Disks[j].Keep = false
			}
		})
	}
	s.awaitNone(&holders, client.InNamespace(s.Name))
}

func (s *scene) deleteAll(list client.ObjectList, which client.ListOption) {
	require.NoError(s.T, s.Env.Client.List(s.T.Context(), list, which))
	require.NoError(s.T, meta.EachListItem(list, func(item runtime.Object) error {
		return client.IgnoreNotFound(s.Env.Client.Delete(s.T.Context(), item.(client.Object)))
	}))
	s.awaitNone(list, which)
}

func (s *scene) awaitNone(list client.ObjectList, which client.ListOption) {
	s.T.Helper()
	testkit.Eventually(s.T, func() error {
		if err := s.Env.Client.List(s.T.Context(), list, which); err != nil {
			return err
		}
		return meta.EachListItem(list, func(item runtime.Object) error { return fmt.Errorf("still there: %+v", item) })
	})
}

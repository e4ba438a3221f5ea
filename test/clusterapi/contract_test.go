package clusterapi

import (
	"fmt"
	"slices"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"

	"moorage.dev/moorage/api/v1alpha1"
)

// plainCluster makes a cluster with no machines and no kubeconfig. metadata and spec are the ProxmoxCluster's.
func (s *scene) plainCluster(name, metadata, spec string) (*clusterv1.Cluster, *v1alpha1.ProxmoxCluster) {
	s.apply(s.parse(fmt.Sprintf(`---
{apiVersion: moorage.dev/v1alpha1, kind: ProxmoxCluster, metadata: {name: %[1]s, %[2]s}, spec: %[3]s}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: %[1]s}, spec: {infrastructureRef: {apiGroup: moorage.dev, kind: ProxmoxCluster, name: %[1]s}}}
`, name, metadata, spec)))
	return &clusterv1.Cluster{ObjectMeta: s.Named(name)}, &v1alpha1.ProxmoxCluster{ObjectMeta: s.Named(name)}
}

func (s *scene) awaitEndpoint(cluster *clusterv1.Cluster, host string) {
	s.T.Helper()
	s.await(cluster, "at "+host, func() bool { return cluster.Spec.ControlPlaneEndpoint == clusterv1.APIEndpoint{Host: host, Port: 6443} })
}

func testPause(s *scene) {
	cluster, infra := s.plainCluster(mainCluster, `annotations: {cluster.x-k8s.io/paused: ""}`, `{}`)
	s.awaitCondition(infra, clusterv1.PausedCondition, metav1.ConditionTrue)
	assert.Nil(s.T, infra.Status.Initialization.Provisioned)
	s.patch(infra, `{metadata: {annotations: null}}`)
	s.awaitCondition(infra, clusterv1.PausedCondition, metav1.ConditionFalse)
	s.awaitCondition(cluster, clusterv1.ClusterInfrastructureReadyCondition, metav1.ConditionTrue)

	s.patch(cluster, `{spec: {paused: true}}`)
	s.awaitCondition(infra, clusterv1.PausedCondition, metav1.ConditionTrue)
	s.patch(infra, `{spec: {failureDomains: {groups: [{name: left, hosts: [pve1, pve2]}]}}}`)
	s.awaitCondition(infra, clusterv1.PausedCondition, metav1.ConditionTrue)
	assert.Empty(s.T, infra.Status.FailureDomains)
	s.patch(cluster, `{spec: {paused: false}}`)
	s.await(cluster, "given its domain", func() bool { return len(cluster.Status.FailureDomains) == 1 })
}

func testExternallyManaged(s *scene) {
	cluster, infra := s.plainCluster(mainCluster, `annotations: {cluster.x-k8s.io/managed-by: someone}`, `{controlPlaneEndpointFrom: {}}`)
	s.await(infra, "owned", func() bool { return len(infra.OwnerReferences) > 0 })
	// A cluster that comes later gets the first address.
	later, _ := s.plainCluster("later", "", `{controlPlaneEndpointFrom: {}}`)
	s.awaitEndpoint(later, s.address(10))
	require.NoError(s.T, s.Read(infra))
	assert.Empty(s.T, infra.Status)
	assert.Empty(s.T, infra.Finalizers)

	s.patch(infra, fmt.Sprintf(`{spec: {controlPlaneEndpoint: {host: %s, port: 6443}}}`, s.address(2)))
	infra.Status.Initialization.Provisioned = new(true)
	require.NoError(s.T, s.Env.Client.Status().Update(s.T.Context(), infra))
	s.awaitEndpoint(cluster, s.address(2))
}

// The test plays the other provider.
func testOtherPool(s *scene) {
	cluster, infra := s.plainCluster(mainCluster, "", `{controlPlaneEndpointFrom: {addressPoolRef: {apiGroup: moorage.dev, kind: AddressPool, name: typo}}}`)
	s.Shows(infra, "NoAddress", "AddressPool typo does not exist")
	assert.Nil(s.T, infra.Status.Initialization.Provisioned)

	s.patch(infra, `{spec: {controlPlaneEndpointFrom: {addressPoolRef: {apiGroup: ipam.cluster.x-k8s.io, kind: InClusterIPPool, name: theirs}}}}`)
	claim := &ipamv1.IPAddressClaim{ObjectMeta: s.Named("main-endpoint")}
	s.await(claim, "on the other pool", func() bool { return claim.Spec.PoolRef.Name == "theirs" })
	s.Create(&ipamv1.IPAddress{ObjectMeta: s.Named("given"), Spec: ipamv1.IPAddressSpec{
		ClaimRef: ipamv1.IPAddressClaimReference{Name: claim.Name}, PoolRef: claim.Spec.PoolRef, Address: s.address(42), Prefix: new(int32(24)),
	}})
	claim.Status.AddressRef.Name = "given"
	require.NoError(s.T, s.Env.Client.Status().Update(s.T.Context(), claim))
	s.awaitEndpoint(cluster, s.address(42))

	s.Delete(cluster)
	s.AwaitGone(claim)
	s.AwaitGone(cluster)
}

func testChosenEndpoint(s *scene) {
	spec := fmt.Sprintf(`{controlPlaneEndpoint: {host: %s}, controlPlaneEndpointFrom: {}}`, s.address(20))
	cluster, infra := s.plainCluster(mainCluster, "", spec)
	s.awaitEndpoint(cluster, s.address(20))
	for _, change := range []string{`{host: ` + s.address(21) + `}`, `null`} {
		assert.ErrorContains(s.T, s.tryPatch(infra, `{spec: {controlPlaneEndpoint: `+change+`}}`), "cannot change or be removed")
	}

	s.T.Log("The address stays the cluster's, even if its claim is deleted.")
	claim := &ipamv1.IPAddressClaim{ObjectMeta: s.Named("main-endpoint")}
	s.await(claim, "held", func() bool { return slices.Contains(claim.Finalizers, v1alpha1.AddressInUseFinalizer) })
	s.Delete(claim)
	_, rival := s.plainCluster("rival", "", spec)
	s.Shows(rival, "EndpointNotReserved", s.address(20))
	assert.Nil(s.T, rival.Status.Initialization.Provisioned)
	s.AwaitReady(infra)
	s.Delete(cluster)
	s.AwaitGone(claim)
}

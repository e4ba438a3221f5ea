package clusterapi

import (
	"fmt"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"

	"moorage.dev/moorage/api/v1alpha1"
)

func (s *scene) applyClass() {
	s.apply(s.generate("clusterclass-moorage-kubeadm.yaml"))
	s.awaitCondition(&clusterv1.ClusterClass{ObjectMeta: s.Named("moorage-kubeadm")}, clusterv1.ClusterClassVariablesReadyCondition, metav1.ConditionTrue)
}

func testClassOptions(s *scene) {
	const key = "ssh-ed25519 AAAA a: #b"
	s.playCluster()
	s.applyClass()
	s.apply(s.parse(fmt.Sprintf(`apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: main}
spec:
  topology:
    classRef: {name: moorage-kubeadm}
    version: %s
    variables: [{name: controlPlaneHost, value: %s}, {name: sshAuthorizedKeys, value: [%q]}, {name: image, value: none}]
`, kubernetesVersion, s.address(2), key)))
	cluster := &clusterv1.Cluster{ObjectMeta: s.Named(mainCluster)}
	s.awaitEndpoint(cluster, s.address(2))

	infra := &v1alpha1.ProxmoxCluster{ObjectMeta: s.Named(cluster.Spec.InfrastructureRef.Name)}
	require.NoError(s.T, s.Read(infra))
	assert.Nil(s.T, infra.Spec.ControlPlaneEndpointFrom)
	plane := &s.parse(`{apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlane}`)[0]
	plane.SetName(cluster.Spec.ControlPlaneRef.Name)
	require.NoError(s.T, s.Read(plane))
	users, _, err := unstructured.NestedSlice(plane.Object, "spec", "kubeadmConfigSpec", "users")
	require.NoError(s.T, err)
	require.Len(s.T, users, 1)
	assert.Equal(s.T, []any{key}, users[0].(map[string]any)["sshAuthorizedKeys"])
}

// testClusterClass returns the worker that the cluster has in the end.
func testClusterClass(s *scene, cluster *clusterv1.Cluster) v1alpha1.ProxmoxMachine {
	s.playCluster()
	s.applyClass()
	s.apply(s.generate("cluster-template-topology.yaml"))
	first := s.awaitMachines(controlPlanes, 1, s.joined)[0]
	assert.Contains(s.T, s.seed(first), `{name: address, value: "`+s.address(10)+`"}`)

	// This is how a KubeadmControlPlane learns that `kubeadm init` has run.
	require.NoError(s.T, s.second.Client.Create(s.T.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "kubeadm-config"}}))
	s.patch(cluster, `{spec: {topology: {controlPlane: {metadata: {labels: {look: again}}}}}}`)
	small := s.awaitMachines(workers, 1, s.joined)[0]
	assert.Contains(s.T, s.seed(small), "kubeadm join")

	s.T.Log("More memory for the workers replaces them, and leaves the control plane alone.")
	s.set(cluster, "/spec/topology/workers/machineDeployments/0/variables", `{"overrides": [{"name": "workerMachine", "value": {"memoryMiB": 8192}}]}`)
	large := s.awaitMachines(workers, 1, s.joined, func(m *v1alpha1.ProxmoxMachine) bool { return m.Name != small.Name })[0]
	assert.Equal(s.T, "8192", s.vms()[int(large.Spec.Placement.VMID)].Config["memory"])
	assert.Equal(s.T, first.Spec.ID, s.awaitMachines(controlPlanes, 1)[0].Spec.ID)
	assert.Len(s.T, s.vms(), 2)
	s.AwaitGone(&clusterv1.Machine{ObjectMeta: s.Named(small.Name)})
	s.AwaitGone(&ipamv1.IPAddress{ObjectMeta: s.Named(small.Name + "-net0")})
	return large
}

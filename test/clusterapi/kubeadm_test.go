package clusterapi

import (
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
)

var (
	kubeadmCommand = regexp.MustCompile(`kubeadm (init|join)`)
	metaDataKey    = regexp.MustCompile(`ds\.meta_data\.(\w+)`)
)

const controlPlaneMachine = `---
{apiVersion: bootstrap.cluster.x-k8s.io/v1beta2, kind: KubeadmConfig, metadata: {name: %[1]s}}
---
{apiVersion: moorage.dev/v1alpha1, kind: ProxmoxMachine, metadata: {name: %[1]s, labels: {cluster.x-k8s.io/control-plane: ""}}, spec: {diskSize: 20Gi}}
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata: {name: %[1]s, labels: {cluster.x-k8s.io/control-plane: ""}}
spec:
  clusterName: main
  version: %[2]s
  bootstrap: {configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, name: %[1]s}}
  infrastructureRef: {apiGroup: moorage.dev, kind: ProxmoxMachine, name: %[1]s}
`

// The default template, with plain Machines in place of its KubeadmControlPlane, which would want a real etcd to grow.
func testMachines(s *scene) {
	s.playCluster()
	objects := slices.DeleteFunc(s.generate("cluster-template.yaml"), func(o unstructured.Unstructured) bool { return o.GetKind() == "KubeadmControlPlane" })
	for _, object := range objects {
		unstructured.RemoveNestedField(object.Object, "spec", "controlPlaneRef")
	}
	s.apply(objects)
	for _, name := range []string{"first", "second", "third"} {
		s.apply(s.parse(fmt.Sprintf(controlPlaneMachine, name, kubernetesVersion)))
	}

	var hosts, commands []string
	for _, m := range s.awaitMachines(controlPlanes, 3, s.joined) {
		hosts = append(hosts, s.vms()[int(m.Spec.Placement.VMID)].Host)
		data := &corev1.Secret{ObjectMeta: s.Named(m.Name)}
		require.NoError(s.T, s.Read(data))
		assert.Contains(s.T, s.seed(m), string(data.Data["value"]), "the seed has the bootstrap data as it is")
		assert.Contains(s.T, string(data.Data["value"]), s.address(10)+":6443")
		commands = append(commands, kubeadmCommand.FindString(string(data.Data["value"])))
	}
	assert.ElementsMatch(s.T, []string{"pve1", "pve2", "pve3"}, hosts)
	assert.ElementsMatch(s.T, []string{"kubeadm init", "kubeadm join", "kubeadm join"}, commands)

	s.T.Log("The health check replaces a worker whose VM has vanished, and does not wait out its five minutes.")
	lost := s.awaitMachines(workers, 1, s.joined)[0]
	s.patch(&lost, `{spec: {autoStart: false}}`)
	s.DestroyVM(lost.Spec.Placement.Host, int(lost.Spec.Placement.VMID))
	s.awaitMachines(workers, 1, s.joined, func(m *v1alpha1.ProxmoxMachine) bool { return m.Name != lost.Name })
	assert.Len(s.T, s.vms(), 4)
}

func testKubeadmControlPlane(s *scene) {
	// Cluster API will dial the endpoint, so the port is one that the test holds.
	listener, err := new(net.ListenConfig).Listen(s.T.Context(), "tcp", s.address(10)+":0")
	require.NoError(s.T, err)
	defer func() { _ = listener.Close() }()
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			_ = connection.Close()
		}
	}()
	objects := s.generate("cluster-template.yaml", `SSH_AUTHORIZED_KEYS=["ssh-ed25519 AAAA test"]`, "CONTROL_PLANE_CORES=4")
	for _, object := range objects {
		if object.GetKind() == "ProxmoxCluster" {
			require.NoError(s.T, unstructured.SetNestedField(object.Object, int64(listener.Addr().(*net.TCPAddr).Port), "spec", "controlPlaneEndpoint", "port"))
		}
	}
	s.apply(objects)

	first := s.awaitMachines(controlPlanes, 1)[0]
	vmid := int(first.Spec.Placement.VMID)
	assert.Equal(s.T, "4", s.vms()[vmid].Config["cores"])
	assert.True(s.T, s.vms()[vmid].Running)
	seed := s.seed(first)
	for _, part := range []string{"kubeadm init", "controlPlaneEndpoint: " + listener.Addr().String(), `{name: address, value: "` + s.address(10) + `"}`, "ssh-ed25519 AAAA test"} {
		assert.Contains(s.T, seed, part)
	}
	assert.NotContains(s.T, seed, v1alpha1.ControlPlaneHostPlaceholder)
	keys := metaDataKey.FindAllStringSubmatch(seed, -1)
	assert.NotEmpty(s.T, keys)
	for _, key := range keys {
		assert.Regexp(s.T, `\b`+strings.ReplaceAll(key[1], "_", "[_-]")+`"?: `, seed, "the seed's meta-data has what the template asks for")
	}
	owner := &clusterv1.Machine{ObjectMeta: s.Named(first.Name)}
	require.NoError(s.T, s.Read(owner))
	assert.Equal(s.T, owner.Spec.FailureDomain, s.vms()[vmid].Host)

	template := &v1alpha1.ProxmoxMachineTemplate{ObjectMeta: s.Named("main-control-plane")}
	s.await(template, "given a capacity", func() bool { return template.Status.Capacity.Cpu().Value() == 4 })
	assert.Equal(s.T, v1alpha1.NodeInfo{Architecture: "amd64", OperatingSystem: "linux"}, template.Status.NodeInfo)

	old := &s.parse(`{apiVersion: controlplane.cluster.x-k8s.io/v1beta1, kind: KubeadmControlPlane, metadata: {name: main-control-plane}}`)[0]
	require.NoError(s.T, s.Read(old))
	version, _, _ := unstructured.NestedString(old.Object, "spec", "machineTemplate", "infrastructureRef", "apiVersion")
	assert.Equal(s.T, v1alpha1.GroupVersion.String(), version, "v1beta1 is converted")

	testOutage(s, owner)
	testEndpointOutlivesMachines(s, &first)
}

func testOutage(s *scene, owner *clusterv1.Machine) {
	s.T.Log("A host that is down stays a failure domain, and its machine stays up to date.")
	cluster, down := &clusterv1.Cluster{ObjectMeta: s.Named(mainCluster)}, owner.Spec.FailureDomain
	s.Sim.SetHostOnline(down, false)
	defer s.Sim.SetHostOnline(down, true)
	var wanted []clusterv1.FailureDomain
	for _, host := range []string{"pve1", "pve2", "pve3"} {
		wanted = append(wanted, clusterv1.FailureDomain{Name: host, ControlPlane: new(host != down)})
	}
	s.await(cluster, "closed to control planes", func() bool { return assert.ObjectsAreEqual(wanted, cluster.Status.FailureDomains) })

	// A label that reaches the Machine shows that the control plane has since been reconciled.
	plane := &s.parse(`{apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlane, metadata: {name: main-control-plane}}`)[0]
	s.patch(plane, `{spec: {machineTemplate: {metadata: {labels: {seen: "yes"}}}}}`)
	s.await(owner, "labelled", func() bool { return owner.Labels["seen"] == "yes" })
	s.awaitCondition(owner, clusterv1.MachineUpToDateCondition, metav1.ConditionTrue)
	assert.Nil(s.T, owner.DeletionTimestamp)
}

func testEndpointOutlivesMachines(s *scene, last *v1alpha1.ProxmoxMachine) {
	s.T.Log("Deleted in the foreground, everything is asked to go at once. The endpoint's address waits for the last VM.")
	cluster, claim := &clusterv1.Cluster{ObjectMeta: s.Named(mainCluster)}, &ipamv1.IPAddressClaim{ObjectMeta: s.Named("main-endpoint")}
	s.Sim.SetGuestLock(int(last.Spec.Placement.VMID), "backup")
	require.NoError(s.T, s.Env.Client.Delete(s.T.Context(), cluster, client.PropagationPolicy(metav1.DeletePropagationForeground)))
	s.Shows(&v1alpha1.ProxmoxCluster{ObjectMeta: s.Named(mainCluster)}, "Deleting", last.Name)
	require.NoError(s.T, s.Read(claim))
	assert.Nil(s.T, claim.DeletionTimestamp)

	s.Sim.SetGuestLock(int(last.Spec.Placement.VMID), "")
	s.AwaitGone(&ipamv1.IPAddress{ObjectMeta: s.Named(claim.Name)})
	assert.Empty(s.T, s.vms())
	s.AwaitGone(cluster)
}

package cloud_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/testkit"
)

func TestMain(m *testing.M) { planetest.Main(m) }

func TestCloudController(t *testing.T) {
	management, workload := planetest.Shared(t), planetest.Start(t, planetest.Options{})
	for name, test := range map[string]func(*fixture){
		"machine first":                           testMachineFirst,
		"node first":                              testNodeFirst,
		"both before the cluster connects":        testLateConnection,
		"follows a change":                        testFollowsChange,
		"takes a leased address from the kubelet": testDHCP,
		"matches by provider ID":                  testMatchesByProviderID,
		"leaves other Nodes alone":                testLeavesOthersAlone,
		"survives an unfit label":                 testUnfitLabel,
		"deletes only with proof":                 testDeletesOnlyWithProof,
		"writes nothing when idle":                testIdle,
		"is not held up by a stalled tenant":      testStalledTenant,
	} {
		t.Run(name, func(t *testing.T) { test(newFixture(t, management, workload)) })
	}
}

func testMachineFirst(f *fixture) {
	f.connect("a")
	machine := f.startedMachine("a")
	node := f.register(strings.ToUpper(machine.Spec.ID), func(node *corev1.Node) {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: "dedicated", Effect: corev1.TaintEffectNoExecute})
		node.Labels = map[string]string{"team": "a"}
		// A control-plane guest lists the API's virtual address first.
		node.Status.Addresses = []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "192.0.2.5"}, {Type: corev1.NodeInternalIP, Address: "192.0.2.11"}}
	})

	f.awaitInitialised(node)

	assert.Equal(f, machine.Spec.ProviderID, node.Spec.ProviderID)
	assert.Equal(f, []corev1.NodeAddress{
		{Type: corev1.NodeHostName, Address: machine.Name}, {Type: corev1.NodeInternalIP, Address: "192.0.2.11"},
	}, node.Status.Addresses)
	assert.Equal(f, map[string]string{
		"team": "a", corev1.LabelTopologyRegion: "site", corev1.LabelTopologyZone: "pve1", corev1.LabelInstanceTypeStable: "2c-4096m",
	}, node.Labels)
	assert.True(f, hasTaint(node, "dedicated"))
}

func testNodeFirst(f *fixture) {
	f.connect("a")
	machine := f.machine("a")
	node := f.register(machine.Spec.ID)
	f.assertUntouched(node)

	f.start(machine)

	f.awaitInitialised(node)
}

func testLateConnection(f *fixture) {
	node := f.register(f.startedMachine("a").Spec.ID)
	f.connect("a")
	f.awaitInitialised(node)
}

func testFollowsChange(f *fixture) {
	f.connect("a")
	machine := f.startedMachine("a")
	node := f.register(machine.Spec.ID)
	f.awaitInitialised(node)

	f.setStatus(machine, func() {
		machine.Status.Zone = "pve2"
		machine.Status.Addresses = append(machine.Status.Addresses, clusterv1.MachineAddress{Type: clusterv1.MachineInternalIP, Address: "2001:db8::11"})
	})
	f.await(node, "moved", func() bool { return node.Labels[corev1.LabelTopologyZone] == "pve2" && len(node.Status.Addresses) == 3 })

	// A restore drops status.
	f.setStatus(machine, func() { machine.Status = v1alpha1.ProxmoxMachineStatus{} })
	f.assertUntouched(node)
}

func testDHCP(f *fixture) {
	f.connect("a")
	machine := f.machine("a", func(m *v1alpha1.ProxmoxMachine) {
		m.Spec.NICs = []v1alpha1.NIC{{IPv4: v1alpha1.AddressFromDHCP}, {}}
		m.Spec.Placement = &v1alpha1.Placement{Host: "pve3", VMID: 1000, Storage: "local"}
	})
	f.start(machine)
	own := []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "203.0.113.9"}}
	silent := f.register(machine.Spec.ID, func(node *corev1.Node) { node.Status.Addresses = own })
	pinned := f.register(machine.Spec.ID, func(node *corev1.Node) {
		node.Annotations = map[string]string{"alpha.kubernetes.io/provided-node-ip": "203.0.113.9"}
	})

	f.awaitInitialised(silent)
	f.awaitInitialised(pinned)

	assert.Equal(f, own, silent.Status.Addresses)
	assert.Equal(f, []corev1.NodeAddress{
		own[0], {Type: corev1.NodeHostName, Address: machine.Name}, {Type: corev1.NodeInternalIP, Address: "192.0.2.11"},
	}, pinned.Status.Addresses)
	assert.Equal(f, "pve3", pinned.Labels[v1alpha1.HostLabel])
}

func testMatchesByProviderID(f *fixture) {
	f.connect("a")
	machine, other := f.startedMachine("a"), f.startedMachine("a")
	providerID := "proxmox://" + strings.ToUpper(machine.Spec.ID)
	node := f.register(other.Spec.ID, func(node *corev1.Node) { node.Spec.ProviderID = providerID })

	f.awaitInitialised(node)

	assert.Equal(f, providerID, node.Spec.ProviderID)
	assert.Equal(f, machine.Name, node.Status.Addresses[0].Address)
}

func testLeavesOthersAlone(f *fixture) {
	f.connect("a")
	namesake, otherCluster, copied := f.startedMachine("a"), f.startedMachine("b"), f.startedMachine("a")
	f.start(f.machine("a", func(m *v1alpha1.ProxmoxMachine) { m.Spec.ID = copied.Spec.ID }))
	otherNamespace := f.machine("a", func(m *v1alpha1.ProxmoxMachine) { m.Namespace = f.management.Namespace(f) })
	f.start(otherNamespace)
	f.setReady(namesake, condition.Blocked(v1alpha1.GuestGoneReason, "gone"))
	f.assertUntouched() // the controller has seen them all

	f.assertUntouched(
		f.register("", func(node *corev1.Node) { node.Name = namesake.Name }),
		f.register(otherCluster.Spec.ID, func(node *corev1.Node) { node.Spec.ProviderID = otherCluster.Spec.ProviderID }),
		f.register(otherNamespace.Spec.ID),
		f.register(copied.Spec.ID),
	)
}

func testUnfitLabel(f *fixture) {
	f.connect("a")
	machine := f.machine("a")
	f.setStatus(machine, func() { machine.Status.Region = strings.Repeat("r", 64) })
	f.start(machine)
	node := f.register(machine.Spec.ID)

	f.awaitInitialised(node)

	assert.NotContains(f, node.Labels, corev1.LabelTopologyRegion)
	assert.Equal(f, "pve1", node.Labels[corev1.LabelTopologyZone])
}

func testDeletesOnlyWithProof(f *fixture) {
	f.connect("a")
	initialised := func(ready corev1.ConditionStatus) (*v1alpha1.ProxmoxMachine, *corev1.Node) {
		machine := f.startedMachine("a")
		node := f.register(machine.Spec.ID, func(node *corev1.Node) { setNodeReady(node, ready) })
		f.awaitInitialised(node)
		return machine, node
	}

	machine, node := initialised(corev1.ConditionUnknown)
	for _, problem := range []*condition.Problem{condition.Blocked("HostUnreachable", "no route"), condition.Blocked("Error", "403")} {
		f.setReady(machine, problem)
		f.assertUntouched(node)
	}
	f.setReady(machine, condition.Blocked(v1alpha1.GuestGoneReason, "gone"))
	f.awaitDeleted(node)

	machine, node = initialised(corev1.ConditionTrue)
	f.setReady(machine, condition.Blocked(v1alpha1.GuestGoneReason, "gone"))
	f.assertUntouched(node)
	setNodeReady(node, corev1.ConditionFalse)
	require.NoError(f, f.workload.Client.Status().Update(f.Context(), node))
	f.awaitDeleted(node)

	machine, node = initialised(corev1.ConditionUnknown)
	require.NoError(f, f.management.Client.Delete(f.Context(), machine))
	f.assertUntouched(node)

	machine = f.startedMachine("a")
	f.setReady(machine, condition.Blocked(v1alpha1.GuestGoneReason, "gone"))
	f.assertUntouched(f.register(machine.Spec.ID, func(node *corev1.Node) {
		node.Spec.ProviderID = v1alpha1.HostProviderPrefix + "pve1"
		setNodeReady(node, corev1.ConditionUnknown)
	}))
}

func testIdle(f *fixture) {
	api := f.connect("a")
	machine := f.startedMachine("a")
	node := f.register(machine.Spec.ID)
	f.awaitInitialised(node)
	f.assertUntouched(node)
	writes := api.writesTo(node)
	require.Positive(f, writes)

	f.setReady(machine, nil)
	metav1.SetMetaDataAnnotation(&node.ObjectMeta, "touched", "yes")
	require.NoError(f, f.workload.Client.Update(f.Context(), node))
	f.assertUntouched(node)

	assert.Equal(f, writes, api.writesTo(node))
}

func testStalledTenant(f *fixture) {
	const share = 4
	stalled := f.connect("stalled")
	stalled.stall()
	var nodes []*corev1.Node
	for range 3 * share {
		nodes = append(nodes, f.register(f.startedMachine("stalled").Spec.ID))
	}
	testkit.Eventually(f, func() error {
		if held := stalled.mostHeld(); held < share {
			return fmt.Errorf("%d writes are held", held)
		}
		return nil
	})

	f.connect("a")
	f.awaitInitialised(f.register(f.startedMachine("a").Spec.ID))

	// The server may notice an abandoned call only after the next has begun.
	assert.LessOrEqual(f, stalled.mostHeld(), 2*share)
	stalled.resume()
	for _, node := range nodes {
		f.awaitInitialised(node)
	}
}

package plane_test

import (
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/plane/planetest"
)

// The test plays the providers and the kubelets, and the plane is its own workload cluster. Each check is that a
// machine is not condemned before some time, which a slow run cannot fail.
func TestAnOutageIsNotHeldAgainstWorkers(t *testing.T) {
	t.Parallel()
	const (
		timeout        = 5 * time.Second
		startupTimeout = 30 * time.Second // the least that Cluster API takes
	)
	ctx, env := t.Context(), planetest.Start(t, planetest.Options{ClusterAPI: true})
	c, namespace := env.Client, env.Namespace(t)
	named := func(name string) metav1.ObjectMeta {
		return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{clusterv1.ClusterNameLabel: "a"}}
	}
	kubeconfig, err := os.ReadFile(env.State.Kubeconfig())
	require.NoError(t, err)
	infrastructure := &v1alpha1.ProxmoxCluster{ObjectMeta: named("a")}
	controlPlane := &v1alpha1.LocalControlPlane{ObjectMeta: named("a"), Spec: v1alpha1.LocalControlPlaneSpec{Version: "v1.34.3", Address: "127.0.0.1"}}
	cluster := &clusterv1.Cluster{ObjectMeta: named("a")}
	cluster.Spec.InfrastructureRef, cluster.Spec.ControlPlaneRef = reference("ProxmoxCluster", "a"), reference("LocalControlPlane", "a")
	for _, object := range []client.Object{infrastructure, controlPlane, &corev1.Secret{ObjectMeta: named("a-kubeconfig"), Data: map[string][]byte{"value": kubeconfig}}, cluster} {
		require.NoError(t, c.Create(ctx, object))
	}
	changeStatus(t, c, infrastructure, func() { infrastructure.Status.Initialization.Provisioned = new(true) })
	available := func(status metav1.ConditionStatus) {
		changeStatus(t, c, controlPlane, func() {
			controlPlane.Status.Initialization.ControlPlaneInitialized = new(true)
			meta.SetStatusCondition(&controlPlane.Status.Conditions, metav1.Condition{Type: clusterv1.AvailableCondition, Status: status, Reason: "Test"})
		})
		await(t, c, cluster, "told", func() bool {
			return meta.IsStatusConditionPresentAndEqual(cluster.Status.Conditions, clusterv1.ClusterControlPlaneAvailableCondition, status)
		})
	}
	available(metav1.ConditionTrue)

	nodes, machines := map[string]*corev1.Node{}, map[string]*clusterv1.Machine{}
	for _, name := range []string{"first", "second", "dead", "joining"} {
		vm := &v1alpha1.ProxmoxMachine{ObjectMeta: named(name), Spec: v1alpha1.ProxmoxMachineSpec{ProviderID: "proxmox://" + name}}
		require.NoError(t, c.Create(ctx, vm))
		changeStatus(t, c, vm, func() { vm.Status.Initialization.Provisioned = new(true) })
		machine := &clusterv1.Machine{ObjectMeta: named(name), Spec: clusterv1.MachineSpec{
			ClusterName: "a", Bootstrap: clusterv1.Bootstrap{DataSecretName: new("a")}, InfrastructureRef: reference("ProxmoxMachine", name),
		}}
		require.NoError(t, c.Create(ctx, machine))
		if machines[name] = machine; name != "joining" {
			nodes[name] = &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: corev1.NodeSpec{ProviderID: vm.Spec.ProviderID}}
			require.NoError(t, c.Create(ctx, nodes[name]))
			await(t, c, machine, "joined", func() bool { return machine.Status.NodeRef.IsDefined() })
		}
	}
	report := func(name string, status corev1.ConditionStatus) time.Time {
		now := metav1.Now().Rfc3339Copy()
		changeStatus(t, c, nodes[name], func() {
			nodes[name].Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: status, LastTransitionTime: now}}
		})
		return now.Time
	}
	condemned := func(name string) time.Time {
		var verdict *metav1.Condition
		await(t, c, machines[name], "condemned", func() bool {
			verdict = meta.FindStatusCondition(machines[name].Status.Conditions, clusterv1.MachineOwnerRemediatedCondition)
			return verdict != nil
		})
		return verdict.LastTransitionTime.Time
	}

	t.Log("Every node is cut off for longer than the timeout, in a pool that allows any number of replacements.")
	for name := range nodes {
		report(name, corev1.ConditionUnknown)
	}
	check := &clusterv1.MachineHealthCheck{ObjectMeta: named("a"), Spec: clusterv1.MachineHealthCheckSpec{
		ClusterName: "a", Selector: metav1.LabelSelector{MatchLabels: named("").Labels},
		Checks: clusterv1.MachineHealthCheckChecks{
			NodeStartupTimeoutSeconds: new(int32(startupTimeout.Seconds())),
			UnhealthyNodeConditions:   []clusterv1.UnhealthyNodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, TimeoutSeconds: new(int32(timeout.Seconds()))}},
		},
	}}
	check.Spec.Remediation.TriggerIf.UnhealthyLessThanOrEqualTo = new(intstr.FromString("100%"))
	require.NoError(t, c.Create(ctx, check))
	await(t, c, check, "checking", func() bool { return len(check.Status.Targets) == len(machines) })
	time.Sleep(timeout + time.Second)

	t.Log("They come back one at a time. One that stays away is replaced, a whole timeout later.")
	back := report("first", corev1.ConditionTrue)
	time.Sleep(time.Second)
	report("second", corev1.ConditionTrue)
	assert.GreaterOrEqual(t, condemned("dead").Sub(back), timeout)

	t.Log("A machine gets its whole time to join after the control plane has been down.")
	available(metav1.ConditionFalse)
	time.Sleep(2 * time.Second)
	served := time.Now().Truncate(time.Second)
	available(metav1.ConditionTrue)
	if at := condemned("joining"); at.After(served) {
		assert.GreaterOrEqual(t, at.Sub(served), startupTimeout)
	} else {
		assert.GreaterOrEqual(t, at.Sub(back), startupTimeout)
	}
	require.NoError(t, c.Get(ctx, client.ObjectKeyFromObject(machines["first"]), machines["first"]))
	assert.Nil(t, meta.FindStatusCondition(machines["first"].Status.Conditions, clusterv1.MachineOwnerRemediatedCondition))
}

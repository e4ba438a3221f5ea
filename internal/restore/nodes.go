package restore

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/machine"
)

// runningMachines returns a cluster's Machines whose VMs have started.
func runningMachines(ctx context.Context, c client.Reader, cluster client.ObjectKey) ([]clusterv1.Machine, error) {
	var machines clusterv1.MachineList
	err := c.List(ctx, &machines, client.InNamespace(cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name})
	return slices.DeleteFunc(machines.Items, func(m clusterv1.Machine) bool { return !strings.HasPrefix(m.Spec.ProviderID, machine.ProviderIDPrefix) }), err
}

// matchNodes removes the Nodes of VMs that are gone, and gives each machine that has joined its Node back: a kubelet
// registers only when it starts, and a health check replaces a machine without one. spared holds the ids of other VMs.
func matchNodes(ctx context.Context, api client.Client, machines []clusterv1.Machine, saved []corev1.Node, spared map[string]bool) error {
	var nodes corev1.NodeList
	if err := api.List(ctx, &nodes); err != nil {
		return err
	}
	for i := range nodes.Items {
		node := &nodes.Items[i]
		id, ours := strings.CutPrefix(node.Spec.ProviderID, machine.ProviderIDPrefix)
		belongs := func(m clusterv1.Machine) bool {
			return m.Spec.ProviderID == node.Spec.ProviderID || m.Name == node.Name
		}
		if ours && !spared[id] && !slices.ContainsFunc(machines, belongs) {
			if err := api.Delete(ctx, node, client.Preconditions{UID: &node.UID}); client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("deleting Node %s, whose VM is gone: %w", node.Name, err)
			}
		}
	}
	for i := range machines {
		node := nodeOf(&machines[i], saved)
		if node == nil || slices.ContainsFunc(nodes.Items, func(n corev1.Node) bool { return n.Name == node.Name }) {
			continue
		}
		if err := api.Create(ctx, node); client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("creating Node %s: %w", node.Name, err)
		}
	}
	return nil
}

// nodeOf returns a machine's Node as it was saved, or else the little that its kubelet needs, or nil if it had none.
func nodeOf(m *clusterv1.Machine, saved []corev1.Node) *corev1.Node {
	if i := slices.IndexFunc(saved, func(n corev1.Node) bool { return n.Spec.ProviderID == m.Spec.ProviderID || n.Name == m.Name }); i >= 0 {
		node := saved[i].DeepCopy()
		node.ObjectMeta = metav1.ObjectMeta{Name: node.Name, Labels: node.Labels, Annotations: node.Annotations}
		return node
	}
	name := m.Status.NodeRef.Name
	if name == "" {
		return nil
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Labels: map[string]string{corev1.LabelHostname: name, corev1.LabelOSStable: "linux"},
			Annotations: map[string]string{"volumes.kubernetes.io/controller-managed-attach-detach": "true"},
		},
		Spec: corev1.NodeSpec{ProviderID: m.Spec.ProviderID},
	}
}

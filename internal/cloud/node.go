package cloud

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// uninitializedTaint is what a kubelet with an external cloud provider registers with.
const uninitializedTaint = "node.cloudprovider.kubernetes.io/uninitialized"

// providedIPAnnotation holds the value of a kubelet's --node-ip.
const providedIPAnnotation = "alpha.kubernetes.io/provided-node-ip"

// withLeased adds, as the Node's own, the addresses from DHCP that its kubelet names. If it names none, the Node's
// addresses are the kubelet's business, and there is nothing to set.
func withLeased(allocated []corev1.NodeAddress, node *corev1.Node) []corev1.NodeAddress {
	var leased []corev1.NodeAddress
	for text := range strings.SplitSeq(node.Annotations[providedIPAnnotation], ",") {
		if address, err := netip.ParseAddr(text); err == nil && !address.IsUnspecified() {
			leased = append(leased, corev1.NodeAddress{Type: corev1.NodeInternalIP, Address: address.String()})
		}
	}
	if leased == nil {
		return nil
	}
	return slices.Concat(leased, slices.DeleteFunc(allocated, func(a corev1.NodeAddress) bool { return slices.Contains(leased, a) }))
}

// setAddresses reports what was allocated, and not what the guest has, which may include a virtual address.
func setAddresses(ctx context.Context, workload client.Client, node *corev1.Node, machine *v1alpha1.ProxmoxMachine) error {
	var addresses []corev1.NodeAddress
	for _, address := range machine.Status.Addresses {
		addresses = append(addresses, corev1.NodeAddress{Type: corev1.NodeAddressType(address.Type), Address: address.Address})
	}
	if nics := machine.Spec.NICs; len(nics) > 0 && nics[machine.Spec.NodeNIC()].UsesDHCP() {
		addresses = withLeased(addresses, node)
	}
	if len(addresses) == 0 {
		return nil
	}
	if err := condition.EditStatus(ctx, workload, node, func() { node.Status.Addresses = addresses }); err != nil {
		return fmt.Errorf("setting the addresses of Node %s: %w", node.Name, err)
	}
	return nil
}

func initialise(ctx context.Context, workload client.Client, node *corev1.Node, machine *v1alpha1.ProxmoxMachine) error {
	var unfit []string
	version := node.ResourceVersion
	err := condition.Save(ctx, workload, node, func() {
		node.Spec.ProviderID = cmp.Or(node.Spec.ProviderID, machine.Spec.ProviderID) // Kubernetes lets it be set only once
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == uninitializedTaint })
		unfit = setLabels(node, machine)
	})
	if err != nil {
		return fmt.Errorf("initialising Node %s: %w", node.Name, err)
	}
	if node.ResourceVersion == version {
		return nil
	}
	log := ctrl.LoggerFrom(ctx).WithValues("machine", machine.Name)
	log.Info("Updated Node", "providerID", node.Spec.ProviderID, "zone", machine.Status.Zone)
	if len(unfit) > 0 {
		log.Info("Left out labels whose values Kubernetes would refuse", "labels", unfit)
	}
	return nil
}

// setLabels returns the labels that it could not set, since one bad value must not keep a Node tainted.
func setLabels(node *corev1.Node, machine *v1alpha1.ProxmoxMachine) (unfit []string) {
	var host string
	if placement := machine.Spec.Placement; placement != nil {
		host = placement.Host
	}
	for label, value := range map[string]string{
		v1alpha1.HostLabel:             host,
		corev1.LabelTopologyRegion:     machine.Status.Region,
		corev1.LabelTopologyZone:       machine.Status.Zone,
		corev1.LabelInstanceTypeStable: machine.Status.InstanceType,
	} {
		if len(validation.IsValidLabelValue(value)) > 0 {
			unfit = append(unfit, label+"="+value)
		} else if value != "" { // a restored machine has no status yet
			metav1.SetMetaDataLabel(&node.ObjectMeta, label, value)
		}
	}
	return unfit
}

// guestGone takes the operator's fence for proof too.
func guestGone(machine *v1alpha1.ProxmoxMachine) bool {
	problem := condition.Of(machine)
	return problem != nil && (problem.Reason == v1alpha1.GuestGoneReason || problem.Reason == v1alpha1.HostFencedReason)
}

// deleteUnlessReady asks for a second witness: a Node that is still Ready has a kubelet somewhere.
func deleteUnlessReady(ctx context.Context, workload client.Client, node *corev1.Node) error {
	if !node.DeletionTimestamp.IsZero() || slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	}) {
		return nil
	}
	// Kubernetes would wait six minutes for the kubelet to say so, before it lets the volumes go elsewhere.
	if err := condition.EditStatus(ctx, workload, node, func() { node.Status.VolumesInUse = nil }); err != nil {
		return fmt.Errorf("releasing the volumes of Node %s: %w", node.Name, err)
	}
	if err := workload.Delete(ctx, node, client.Preconditions{UID: &node.UID, ResourceVersion: &node.ResourceVersion}); err != nil {
		return fmt.Errorf("deleting Node %s: %w", node.Name, err)
	}
	ctrl.LoggerFrom(ctx).Info("Deleted Node, whose VM is gone")
	return nil
}

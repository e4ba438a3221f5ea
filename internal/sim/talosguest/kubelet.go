package talosguest

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
)

// The kubelet's defaults.
const (
	leaseSeconds  = 40
	leaseInterval = 10 * time.Second
)

var healthy = []corev1.NodeCondition{
	{Type: corev1.NodeMemoryPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasSufficientMemory"},
	{Type: corev1.NodeDiskPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasNoDiskPressure"},
	{Type: corev1.NodePIDPressure, Status: corev1.ConditionFalse, Reason: "KubeletHasSufficientPID"},
	{Type: corev1.NodeReady, Status: corev1.ConditionTrue, Reason: "KubeletReady", Message: "a simulated node, which runs no pods"},
}

// kubelet is a guest that has the credentials of a node.
type kubelet struct {
	*guest
	api *api
}

func (g *guest) runKubelet(ctx context.Context) {
	if !g.bootstrap(ctx) {
		return
	}
	client, err := g.connect("")
	if err != nil {
		g.printf("boot stopped: %v", err)
		return
	}
	defer client.hangUp()
	k := kubelet{guest: g, api: client}

	// As with a real kubelet, a Node that is deleted later stays away until the next boot.
	var node *corev1.Node
	if !k.retry(ctx, "registering the Node", func() error { node, err = k.register(ctx); return err }) {
		return
	}
	k.printf("registered as Node %s", node.Name)

	var loops sync.WaitGroup
	addresses := make(chan []string, 1)
	loops.Go(func() {
		k.keepLease(ctx, metav1.OwnerReference{APIVersion: "v1", Kind: "Node", Name: k.node.Name, UID: node.UID})
	})
	loops.Go(func() { k.keepStatus(ctx, addresses) })
	loops.Go(func() { k.retry(ctx, "applying machine.nodeLabels", func() error { return k.applyLabels(ctx) }) })
	loops.Go(func() { k.finishDeletions(ctx) })
	loops.Go(func() { k.followVolumes(ctx, node) })
	loops.Go(func() { k.rotateClient(ctx, client) })
	if c := k.config.Machine.Kubelet; c.ExtraConfig.ServerTLSBootstrap || c.ExtraArgs["rotate-server-certificates"] == "true" {
		loops.Go(func() { k.keepServing(ctx, client, addresses) })
	}
	loops.Wait()
}

func (k kubelet) register(ctx context.Context) (*corev1.Node, error) {
	node := k.node.DeepCopy()
	k.report(&node.Status)
	node, err := k.api.core.Nodes().Create(ctx, node, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return k.api.core.Nodes().Get(ctx, k.node.Name, metav1.GetOptions{})
	}
	return node, err
}

// applyLabels is Talos's doing, after registration: one forbidden label costs all of them, but not the Node.
func (k kubelet) applyLabels(ctx context.Context) error {
	if len(k.config.Machine.NodeLabels) == 0 {
		return nil
	}
	node, err := k.api.core.Nodes().Get(ctx, k.node.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	labels := map[string]string{}
	maps.Copy(labels, node.Labels)
	maps.Copy(labels, k.config.Machine.NodeLabels)
	node.Labels = labels
	_, err = k.api.core.Nodes().Update(ctx, node, metav1.UpdateOptions{})
	return err
}

// keepStatus puts the Node's status right whenever it is wrong, and leaves its latest addresses in the channel.
func (k kubelet) keepStatus(ctx context.Context, addresses chan []string) {
	keepFollowing(ctx, k.console, "reporting the Node's status", k.api.core.Nodes(), "metadata.name="+k.node.Name, func(node *corev1.Node) error {
		before := node.Status.DeepCopy()
		k.report(&node.Status)

		var names []string
		for _, address := range node.Status.Addresses {
			names = append(names, address.Address)
		}
		slices.Sort(names)
		select {
		case <-addresses:
		default:
		}
		addresses <- slices.Compact(names)

		if equality.Semantic.DeepEqual(before, &node.Status) {
			return nil
		}
		_, err := k.api.core.Nodes().UpdateStatus(ctx, node, metav1.UpdateOptions{})
		return unlessOvertaken(err)
	})
}

// report sets the fields that are the kubelet's. Addresses are the cloud controller's once there are any.
func (k kubelet) report(status *corev1.NodeStatus) {
	own := k.node.Status
	status.Capacity, status.Allocatable, status.NodeInfo, status.DaemonEndpoints = own.Capacity, own.Allocatable, own.NodeInfo, own.DaemonEndpoints
	if len(status.Addresses) == 0 {
		status.Addresses = own.Addresses
	}
	for _, want := range healthy {
		want.LastHeartbeatTime, want.LastTransitionTime = metav1.Now(), metav1.Now()
		switch i := slices.IndexFunc(status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == want.Type }); {
		case i < 0:
			status.Conditions = append(status.Conditions, want)
		case status.Conditions[i].Status != want.Status:
			status.Conditions[i] = want
		}
	}
}

func (k kubelet) keepLease(ctx context.Context, node metav1.OwnerReference) {
	var lease *coordinationv1.Lease
	renew := func() (err error) {
		if lease == nil {
			lease, err = k.findLease(ctx, node)
		}
		if err == nil {
			lease.Spec = coordinationv1.LeaseSpec{HolderIdentity: &node.Name, LeaseDurationSeconds: new(int32(leaseSeconds)), RenewTime: new(metav1.NowMicro())}
			lease, err = k.api.leases.Update(ctx, lease, metav1.UpdateOptions{})
		}
		if err != nil {
			lease = nil
		}
		return err
	}
	for k.retry(ctx, "renewing the lease", renew) {
		if !sleep(ctx, wait.Jitter(leaseInterval, 0.04)) {
			return
		}
	}
}

func (k kubelet) findLease(ctx context.Context, node metav1.OwnerReference) (*coordinationv1.Lease, error) {
	lease, err := k.api.leases.Get(ctx, node.Name, metav1.GetOptions{})
	if !apierrors.IsNotFound(err) {
		return lease, err
	}
	lease = &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: node.Name, OwnerReferences: []metav1.OwnerReference{node}}}
	return k.api.leases.Create(ctx, lease, metav1.CreateOptions{})
}

// finishDeletions confirms that a terminating pod has stopped, which a drain waits for.
func (k kubelet) finishDeletions(ctx context.Context) {
	keepFollowing(ctx, k.console, "watching pods", k.api.core.Pods(metav1.NamespaceAll), "spec.nodeName="+k.node.Name, func(pod *corev1.Pod) error {
		if grace := pod.DeletionGracePeriodSeconds; grace == nil || *grace == 0 {
			return nil
		}
		now := metav1.DeleteOptions{GracePeriodSeconds: new(int64(0)), Preconditions: metav1.NewUIDPreconditions(string(pod.UID))}
		return unlessOvertaken(k.api.core.Pods(pod.Namespace).Delete(ctx, pod.Name, now))
	})
}

// unlessOvertaken drops an error that only means that the watch has a newer event on its way.
func unlessOvertaken(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

package plane

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinehealthcheck"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// newHealthChecker returns Cluster API's health checker, with timeouts that start again when an outage ends.
//
// Left alone it counts an outage against the workers: once enough of them are back to lift its maxUnhealthy, it
// replaces all the others at once, and likewise every machine that could not join meanwhile. So it is shown Nodes and
// Machines whose troubles began no earlier than the outage ended. Nothing is written, which leaves no moment after a
// start in which it could act first, and nothing to undo.
func newHealthChecker(c client.Client, clusters clustercache.ClusterCache) *machinehealthcheck.Reconciler {
	outages := &outageCache{ClusterCache: clusters, management: c, started: time.Now()}
	return &machinehealthcheck.Reconciler{Client: machineView{Client: c, outages: outages}, ClusterCache: outages}
}

type outageCache struct {
	clustercache.ClusterCache
	management client.Reader
	// started ends an outage too: no worker can join while Moorage is stopped.
	started time.Time
}

// GetClient is called once in each health check.
func (o *outageCache) GetClient(ctx context.Context, key client.ObjectKey) (client.Client, error) {
	return o.view(ctx, key)
}

func (o *outageCache) view(ctx context.Context, key client.ObjectKey) (*nodeView, error) {
	remote, err := o.ClusterCache.GetClient(ctx, key)
	if err != nil {
		return nil, err
	}
	var cluster clusterv1.Cluster
	if err := o.management.Get(ctx, key, &cluster); err != nil {
		return nil, err
	}
	var nodes corev1.NodeList
	if err := remote.List(ctx, &nodes); err != nil {
		return nil, err
	}
	return &nodeView{Client: remote, nodes: nodes.Items, servedSince: later(o.started, servedSince(&cluster, nodes.Items, time.Now()))}, nil
}

// servedSince returns when the cluster's control plane last came back, or now if workers cannot use it.
func servedSince(cluster *clusterv1.Cluster, nodes []corev1.Node, now time.Time) (since time.Time) {
	// When every one of several nodes is silent, the fault is hardly theirs, and new ones would be as cut off.
	if len(nodes) > 1 && !slices.ContainsFunc(nodes, func(node corev1.Node) bool { return !heardSince(&node).IsZero() }) {
		return now
	}
	signs := []string{clusterv1.ClusterRemoteConnectionProbeCondition}
	if cluster.Spec.ControlPlaneRef.Kind == "LocalControlPlane" { // another kind may need a machine replaced to recover
		signs = append(signs, clusterv1.ClusterControlPlaneAvailableCondition)
	}
	for _, name := range signs {
		sign := meta.FindStatusCondition(cluster.Status.Conditions, name)
		if sign == nil || sign.Status != metav1.ConditionTrue {
			return now
		}
		since = later(since, sign.LastTransitionTime.Time)
	}
	return since
}

// heardSince returns when a node's kubelet last changed its Ready condition, or zero if it is silent.
func heardSince(node *corev1.Node) time.Time {
	for _, c := range node.Status.Conditions {
		if c.Type == corev1.NodeReady && c.Status != corev1.ConditionUnknown {
			return later(c.LastTransitionTime.Time, node.CreationTimestamp.Time)
		}
	}
	return time.Time{}
}

// nodeView is a cluster at one moment, so that no node is seen back without the others' timeouts having started again.
type nodeView struct {
	client.Client
	nodes       []corev1.Node
	servedSince time.Time
}

// countFrom returns when the timeout starts for a trouble that began at some time. An older node that has come back
// since suggests a common cause, which is only now passing.
func (v *nodeView) countFrom(began time.Time) metav1.Time {
	from := later(began, v.servedSince)
	for i := range v.nodes {
		if node := &v.nodes[i]; !node.CreationTimestamp.After(began) {
			from = later(from, heardSince(node))
		}
	}
	return metav1.NewTime(from)
}

func (v *nodeView) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	node, ok := object.(*corev1.Node)
	found := slices.IndexFunc(v.nodes, func(n corev1.Node) bool { return n.Name == key.Name })
	if !ok || found < 0 {
		return v.Client.Get(ctx, key, object, options...)
	}
	v.nodes[found].DeepCopyInto(node)
	for i, c := range node.Status.Conditions {
		node.Status.Conditions[i].LastTransitionTime = v.countFrom(c.LastTransitionTime.Time)
	}
	return nil
}

// machineView moves the creation time of machines that have no node, from which nodeStartupTimeout counts.
type machineView struct {
	client.Client
	outages *outageCache
}

func (v machineView) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	machines, ok := list.(*clusterv1.MachineList)
	if err := v.Client.List(ctx, list, options...); err != nil || !ok {
		return err
	}
	views := map[client.ObjectKey]*nodeView{}
	for i := range machines.Items {
		machine := &machines.Items[i]
		if machine.Status.NodeRef.IsDefined() {
			continue
		}
		cluster := client.ObjectKey{Namespace: machine.Namespace, Name: machine.Spec.ClusterName}
		if views[cluster] == nil {
			view, err := v.outages.view(ctx, cluster)
			if err != nil { // as before a cluster's first control-plane machine is up
				view = &nodeView{servedSince: v.outages.started}
			}
			views[cluster] = view
		}
		machine.CreationTimestamp = views[cluster].countFrom(machine.CreationTimestamp.Time)
	}
	return nil
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// Package cloud is the cloud controller of every tenant cluster. It runs on the management side and never talks to
// Proxmox: all that it tells a Node comes from the Node's ProxmoxMachine.
package cloud

import (
	"context"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/turns"
)

const (
	controllerName = "cloud"
	workers        = 64
	// workersPerCluster keeps a cluster whose API server stalls from holding them all.
	workersPerCluster = 4
)

// Reconciler initialises Nodes, keeps their addresses and topology labels true, and deletes those whose VM is gone.
type Reconciler struct {
	// Client is the manager's.
	Client client.Client
	// ClusterCache comes from NewClusterCache.
	ClusterCache clustercache.ClusterCache

	controller controller.Controller
}

// SetupWithManager adds the controller to mgr.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) (err error) {
	if err := mgr.GetFieldIndexer().IndexField(context.Background(), &v1alpha1.ProxmoxMachine{}, identityIndex, machineIdentities); err != nil {
		return err
	}
	connections := r.ClusterCache.GetClusterSource(controllerName, func(_ context.Context, cluster client.Object) []ctrl.Request {
		return []ctrl.Request{request(client.ObjectKeyFromObject(cluster), "")}
	})
	lanes := turns.NewLanes(r, workers, workersPerCluster, laneOf)
	r.controller, err = ctrl.NewControllerManagedBy(mgr).
		Named(controllerName).
		WithOptions(condition.Options(workers)).
		WatchesRawSource(connections).
		WatchesRawSource(lanes).
		Watches(&v1alpha1.ProxmoxMachine{}, handler.EnqueueRequestsFromMapFunc(r.nodesOf)).
		Build(lanes)
	return err
}

// request names a Node of a cluster or, with no Node, the cluster's connection. Neither name can hold a slash.
func request(cluster client.ObjectKey, node string) ctrl.Request {
	return ctrl.Request{NamespacedName: client.ObjectKey{Namespace: cluster.Namespace, Name: cluster.Name + "/" + node}}
}

func laneOf(_ context.Context, req ctrl.Request) turns.Lane {
	cluster, _, _ := strings.Cut(req.Name, "/")
	return turns.Lane{Tenant: req.Namespace, Work: cluster}
}

// Reconcile looks at one Node, or starts to watch those of a cluster that has connected.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	name, node, _ := strings.Cut(req.Name, "/")
	cluster := client.ObjectKey{Namespace: req.Namespace, Name: name}
	if node == "" {
		return ctrl.Result{}, outcome(r.watchNodes(ctx, cluster))
	}
	return ctrl.Result{}, outcome(r.reconcileNode(ctx, cluster, node))
}

// outcome drops the errors that an event follows: the connection coming back, or the Node's newer state.
func outcome(err error) error {
	if errors.Is(err, clustercache.ErrClusterNotConnected) || apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func (r *Reconciler) watchNodes(ctx context.Context, cluster client.ObjectKey) error {
	return r.ClusterCache.Watch(ctx, cluster, clustercache.NewWatcher(clustercache.WatcherOptions{
		Name:    controllerName + "-nodes",
		Watcher: r.controller,
		Kind:    &corev1.Node{},
		EventHandler: handler.EnqueueRequestsFromMapFunc(func(_ context.Context, node client.Object) []ctrl.Request {
			return []ctrl.Request{request(cluster, node.GetName())}
		}),
	}))
}

func (r *Reconciler) reconcileNode(ctx context.Context, cluster client.ObjectKey, name string) error {
	workload, err := r.ClusterCache.GetClient(ctx, cluster)
	if err != nil {
		return err
	}
	node := &corev1.Node{}
	if err := workload.Get(ctx, client.ObjectKey{Name: name}, node); err != nil {
		return err
	}
	machine, err := r.machineOf(ctx, cluster, node)
	switch {
	case machine == nil:
		return err
	case guestGone(machine):
		return deleteUnlessReady(ctx, workload, node)
	case machine.Spec.ProviderID == "":
		return nil
	}
	// Addresses come first, so that no pod lands on a Node that has none.
	if err := setAddresses(ctx, workload, node, machine); err != nil {
		return err
	}
	return initialise(ctx, workload, node, machine)
}

// Package balancer serves Services of type LoadBalancer in tenants' clusters, from the management side.
//
// An IPAddressClaim is the record of each. MetalLB announces its address on the nodes' own network, or else the gateways
// of the nodes' VPC forward it. Which network and which nodes is never taken from the cluster.
package balancer

import (
	"context"
	"errors"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

const (
	controllerName = "balancer"
	// A cluster has one of the workers at a time, for at most passTimeout.
	workers     = 32
	passTimeout = 30 * time.Second
)

// Reconciler looks at all of one cluster's Services in each pass.
type Reconciler struct {
	// Client reads from the manager's cache, and APIReader from the API server.
	Client       client.Client
	APIReader    client.Reader
	ClusterCache clustercache.ClusterCache

	controller controller.Controller
	// counting makes a look at a quota and the claim that follows one step. Only the leader runs.
	counting sync.Mutex
}

// SetupWithManager adds the controller to mgr.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) (err error) {
	ownCluster := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []ctrl.Request {
		if name := object.GetLabels()[clusterv1.ClusterNameLabel]; name != "" {
			return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: object.GetNamespace(), Name: name}}}
		}
		return nil
	})
	neighbours := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []ctrl.Request {
		return r.clustersIn(ctx, object.GetNamespace()) // For a site or a zone, that is all.
	})
	ofTenant := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, t client.Object) []ctrl.Request { return r.clustersIn(ctx, t.GetName()) })
	specChanged := builder.WithPredicates(predicate.GenerationChangedPredicate{})
	// A claim that goes frees quota for any of the tenant's clusters.
	balancersOnly := builder.WithPredicates(predicate.NewPredicateFuncs(func(claim client.Object) bool {
		_, marked := claim.GetLabels()[v1alpha1.LoadBalancerLabel]
		return marked
	}))
	r.controller, err = ctrl.NewControllerManagedBy(mgr).
		Named(controllerName).
		WithOptions(condition.Options(workers)).
		For(&clusterv1.Cluster{}, builder.WithPredicates(predicate.Or(predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}))).
		WatchesRawSource(r.ClusterCache.GetClusterSource(controllerName, func(_ context.Context, cluster client.Object) []ctrl.Request {
			return []ctrl.Request{{NamespacedName: client.ObjectKeyFromObject(cluster)}}
		})).
		Watches(&v1alpha1.ProxmoxMachine{}, ownCluster, specChanged).
		Watches(&v1alpha1.ClusterAddon{}, ownCluster, builder.WithPredicates(condition.ReadinessChanged())).
		Watches(&ipamv1.IPAddress{}, ownCluster).
		Watches(&ipamv1.IPAddressClaim{}, neighbours, balancersOnly).
		Watches(&appsv1.VirtualPrivateCloud{}, neighbours).
		Watches(&v1alpha1.ProxmoxNetwork{}, neighbours).
		Watches(&v1alpha1.ProxmoxNetworkZone{}, neighbours, specChanged).
		Watches(&v1alpha1.ProxmoxSite{}, neighbours, specChanged).
		Watches(&v1alpha1.ProxmoxTenant{}, ofTenant, specChanged).
		Build(r)
	return err
}

func (r *Reconciler) clustersIn(ctx context.Context, namespace string) []ctrl.Request {
	return condition.Requests(ctx, r.Client, &clusterv1.ClusterList{}, onProxmox, client.InNamespace(namespace))
}

func onProxmox(cluster *clusterv1.Cluster) bool {
	return cluster.Spec.InfrastructureRef.APIGroup == v1alpha1.GroupVersion.Group
}

// Reconcile leaves the claims of a Cluster that is gone to the garbage collector.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	cluster := &clusterv1.Cluster{}
	if err := r.Client.Get(ctx, req.NamespacedName, cluster); err != nil || !onProxmox(cluster) || annotations.IsPaused(cluster, cluster) {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	ctx, cancel := context.WithTimeout(ctx, passTimeout)
	defer cancel()
	err := (&pass{Reconciler: r, cluster: cluster}).run(ctx)
	switch {
	case errors.Is(err, clustercache.ErrClusterNotConnected):
		return ctrl.Result{}, nil // An event tells of the connection.
	case errors.Is(err, errRetry):
		return condition.Retry(), nil
	}
	return ctrl.Result{}, err
}

// errRetry asks for another pass, for a cause that a Service already shows or that is no failure.
var errRetry = errors.New("to be tried again")

func (r *Reconciler) watchServices(ctx context.Context, cluster client.ObjectKey) error {
	relevant := predicate.NewPredicateFuncs(isOurs)
	relevant.UpdateFunc = func(e event.UpdateEvent) bool { return isOurs(e.ObjectOld) || isOurs(e.ObjectNew) }
	return r.ClusterCache.Watch(ctx, cluster, clustercache.NewWatcher(clustercache.WatcherOptions{
		Name: controllerName + "-services", Watcher: r.controller, Kind: &corev1.Service{},
		Predicates: []predicate.TypedPredicate[client.Object]{relevant},
		EventHandler: handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []ctrl.Request {
			return []ctrl.Request{{NamespacedName: cluster}}
		}),
	}))
}

// isOurs leaves a Service that names a class to whoever implements that.
func isOurs(object client.Object) bool {
	spec := object.(*corev1.Service).Spec
	return spec.Type == corev1.ServiceTypeLoadBalancer && spec.LoadBalancerClass == nil
}

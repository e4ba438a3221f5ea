// Package broker serves every tenant cluster's claims, attachments, resizes and snapshots from the management side,
// in place of the CSI sidecars and the snapshot controller, and installs the node plugin and the classes there.
//
// It believes nothing that it reads in a cluster, and need not: handles and node ids go as they are to the CSI service
// of that cluster, which knows only the cluster's own.
package broker

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/csi"
)

const (
	controllerName = "broker"
	// connectingDelay is when a first attempt to connect is asked about again. Its failure is no event.
	connectingDelay = 2 * time.Second
)

// Reconciler keeps a session with each connected cluster. It never waits for a cluster's API server: sessions do.
type Reconciler struct {
	// Client is the manager's.
	Client       client.Client
	ClusterCache clustercache.ClusterCache
	Service      *csi.Service
	// ImageLacks lists the node plugin's programs that are not in the image which this process serves.
	ImageLacks []string
	// DefaultImage serves where neither the site nor a LocalControlPlane names one.
	DefaultImage string

	mu          sync.Mutex
	connections map[client.ObjectKey]*connection
	sessions    sync.WaitGroup
	spare       *semaphore.Weighted
}

// SetupWithManager adds the controller to mgr.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	r.connections, r.spare = map[client.ObjectKey]*connection{}, semaphore.NewWeighted(spareWorkers)
	// Sessions end with the context of the reconcile that began them, which is the manager's.
	err := mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		<-ctx.Done()
		r.mu.Lock()
		defer r.mu.Unlock()
		r.sessions.Wait()
		return nil
	}))
	if err != nil {
		return err
	}
	clustersIn := func(namespace func(client.Object) string) handler.EventHandler {
		return condition.Wake(r.Client, &clusterv1.ClusterList{}, namespace, func(*clusterv1.Cluster) bool { return true })
	}
	named := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []ctrl.Request {
		return condition.Requests(ctx, r.Client, &clusterv1.ClusterList{}, func(c *clusterv1.Cluster) bool {
			return c.Spec.InfrastructureRef.Name == obj.GetName() || c.Spec.ControlPlaneRef.Name == obj.GetName()
		}, client.InNamespace(obj.GetNamespace()))
	})
	specChanged := builder.WithPredicates(predicate.GenerationChangedPredicate{})
	return ctrl.NewControllerManagedBy(mgr).
		Named(controllerName).
		WithOptions(condition.Options(4)).
		For(&clusterv1.Cluster{}).
		WatchesRawSource(r.ClusterCache.GetClusterSource(controllerName, func(_ context.Context, cluster client.Object) []ctrl.Request {
			return []ctrl.Request{{NamespacedName: client.ObjectKeyFromObject(cluster)}}
		})).
		Watches(&v1alpha1.ProxmoxCluster{}, named).
		Watches(&v1alpha1.LocalControlPlane{}, named).
		Watches(&v1alpha1.ProxmoxTenant{}, clustersIn(client.Object.GetName), specChanged).
		Watches(&v1alpha1.ProxmoxSite{}, clustersIn(client.Object.GetNamespace), specChanged).
		Complete(r)
}

// Reconcile starts or ends a cluster's session, and tells it what to install.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	key := req.NamespacedName
	cluster, infra, err := r.read(ctx, key)
	switch {
	case apierrors.IsNotFound(err), err == nil && (infra == nil || annotations.IsPaused(cluster, infra)):
		r.end(key)
		return ctrl.Result{}, nil
	case err != nil:
		return ctrl.Result{}, err
	}
	s, err := r.begin(ctx, key)
	if errors.Is(err, clustercache.ErrClusterNotConnected) {
		r.end(key)
		// A restart of Moorage says nothing about the cluster.
		if meta.IsStatusConditionTrue(infra.Status.Conditions, v1alpha1.VolumesReadyCondition) && r.ClusterCache.GetHealthCheckingState(ctx, key).ConsecutiveFailures == 0 {
			return ctrl.Result{RequeueAfter: connectingDelay}, nil
		}
		return ctrl.Result{}, ignoreConflict(r.report(ctx, key, condition.Waiting("NotConnected", "waiting for the cluster's API server")))
	}
	if err != nil {
		return ctrl.Result{}, err
	}
	wanted, err := r.plan(ctx, cluster, infra)
	if err != nil {
		return ctrl.Result{}, err
	}
	s.follow(wanted)
	// Another writer of the ProxmoxCluster's conditions may have dropped this one.
	if outcome := s.outcome.Load(); outcome != nil {
		return ctrl.Result{}, ignoreConflict(r.report(ctx, key, *outcome))
	}
	return ctrl.Result{}, nil
}

// read returns no ProxmoxCluster for a cluster of another provider.
func (r *Reconciler) read(ctx context.Context, key client.ObjectKey) (*clusterv1.Cluster, *v1alpha1.ProxmoxCluster, error) {
	cluster, infra := &clusterv1.Cluster{}, &v1alpha1.ProxmoxCluster{}
	if err := r.Client.Get(ctx, key, cluster); err != nil {
		return nil, nil, err
	}
	ref := cluster.Spec.InfrastructureRef
	if ref.APIGroup != v1alpha1.GroupVersion.Group || ref.Kind != "ProxmoxCluster" {
		return cluster, nil, nil
	}
	return cluster, infra, r.Client.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: ref.Name}, infra)
}

// report sets the ProxmoxCluster's condition, and leaves the others as they are. An external manager has status to itself.
func (r *Reconciler) report(ctx context.Context, key client.ObjectKey, outcome error) error {
	_, infra, err := r.read(ctx, key)
	if err != nil || infra == nil || annotations.IsExternallyManaged(infra) {
		return client.IgnoreNotFound(err)
	}
	return client.IgnoreNotFound(condition.EditStatus(ctx, r.Client, infra, func() { condition.Set(infra, v1alpha1.VolumesReadyCondition, outcome) }))
}

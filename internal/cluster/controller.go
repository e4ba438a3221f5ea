// Package cluster is Cluster API's infrastructure-cluster contract. A cluster owns nothing in Proxmox: it is
// provisioned once its namespace has a working grant.
package cluster

import (
	"context"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
)

// Reconciler keeps ProxmoxClusters.
type Reconciler struct {
	Client    client.Client
	APIReader client.Reader
	Sites     *site.Registry
}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	in := func(namespace func(client.Object) string) handler.EventHandler {
		return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []ctrl.Request {
			all := func(*v1alpha1.ProxmoxCluster) bool { return true }
			return condition.Requests(ctx, r.Client, &v1alpha1.ProxmoxClusterList{}, all, client.InNamespace(namespace(obj)))
		})
	}
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.ProxmoxCluster{}).
		Watches(&clusterv1.Cluster{}, in(client.Object.GetNamespace)).
		Watches(&v1alpha1.ProxmoxTenant{}, in(client.Object.GetName), builder.WithPredicates(condition.ReadinessChanged())).
		WithOptions(condition.Options(2)).
		Complete(r)
}

// Reconcile reports on one cluster.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	infra := &v1alpha1.ProxmoxCluster{}
	if err := r.Client.Get(ctx, req.NamespacedName, infra); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	owner, err := util.GetOwnerCluster(ctx, r.Client, infra.ObjectMeta)
	if err != nil || owner == nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if annotations.IsPaused(owner, infra) || annotations.IsExternallyManaged(infra) || !infra.DeletionTimestamp.IsZero() {
		return ctrl.Result{}, nil
	}
	before := infra.DeepCopy()
	return condition.Finish(ctx, r.Client, before, infra, r.provide(ctx, infra))
}

func (r *Reconciler) provide(ctx context.Context, infra *v1alpha1.ProxmoxCluster) error {
	t, err := tenant.Of(ctx, r.Client, infra.Namespace)
	if err != nil {
		return err
	}
	if err := condition.Needs(tenant.Kind, t); err != nil {
		return err
	}
	infra.Status.Initialization.Provisioned = new(true)
	return nil
}

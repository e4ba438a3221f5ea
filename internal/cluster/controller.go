// Package cluster is Cluster API's infrastructure-cluster contract, and what its machine templates tell an autoscaler.
// A cluster owns nothing in Proxmox: it has failure domains and, if it asks for one, an address for its endpoint.
package cluster

import (
	"context"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
)

// Reconciler keeps ProxmoxClusters, and the status of ProxmoxMachineTemplates. It never calls Proxmox.
type Reconciler struct {
	Client    client.Client
	APIReader client.Reader
	Sites     *site.Registry
}

// SetupWithManager registers the controllers.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	if err := (&templateReconciler{client: r.Client}).setupWithManager(mgr); err != nil {
		return err
	}
	all := func(*v1alpha1.ProxmoxCluster) bool { return true }
	deleting := func(c *v1alpha1.ProxmoxCluster) bool { return !c.DeletionTimestamp.IsZero() }
	hostsChanged := predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return !slices.Equal(e.ObjectOld.(*v1alpha1.ProxmoxSite).Status.Hosts, e.ObjectNew.(*v1alpha1.ProxmoxSite).Status.Hosts)
	}}
	wake := func(namespace func(client.Object) string, affected func(*v1alpha1.ProxmoxCluster) bool) handler.EventHandler {
		return condition.Wake(r.Client, &v1alpha1.ProxmoxClusterList{}, namespace, affected)
	}
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.ProxmoxCluster{}).
		Watches(&clusterv1.Cluster{}, wake(client.Object.GetNamespace, all), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&v1alpha1.ProxmoxTenant{}, wake(client.Object.GetName, all), builder.WithPredicates(condition.ReadinessChanged())).
		Watches(&v1alpha1.ProxmoxSite{}, wake(client.Object.GetNamespace, all), builder.WithPredicates(hostsChanged)).
		Watches(&v1alpha1.ProxmoxMachine{}, wake(client.Object.GetNamespace, deleting), builder.WithPredicates(condition.Deleted())).
		Watches(&ipamv1.IPAddressClaim{}, handler.EnqueueRequestsFromMapFunc(claimant)).
		WithOptions(condition.Options(2)).
		Complete(r)
}

// Reconcile takes one cluster's next steps.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	infra := &v1alpha1.ProxmoxCluster{}
	if err := r.Client.Get(ctx, req.NamespacedName, infra); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	owner, err := util.GetOwnerCluster(ctx, r.Client, infra.ObjectMeta)
	if client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	}
	deleting := !infra.DeletionTimestamp.IsZero()
	switch {
	case deleting && !controllerutil.ContainsFinalizer(infra, v1alpha1.Finalizer):
		return ctrl.Result{}, nil
	case deleting && condition.Moving(infra):
		return ctrl.Result{}, condition.Release(ctx, r.Client, infra)
	case !deleting && (owner == nil || annotations.IsExternallyManaged(infra)):
		return ctrl.Result{}, nil
	}

	before := infra.DeepCopy()
	var outcome error
	switch {
	case condition.SetPaused(infra, owner):
		return ctrl.Result{}, client.IgnoreNotFound(condition.SaveStatus(ctx, r.Client, before, infra))
	case !deleting:
		outcome = r.provide(ctx, owner, infra)
	default:
		if outcome = r.freeEndpoint(ctx, infra); outcome == nil {
			return ctrl.Result{}, condition.Release(ctx, r.Client, infra)
		}
	}
	return condition.Finish(ctx, r.Client, before, infra, outcome)
}

// provide takes back nothing that it has published, whatever goes wrong later.
func (r *Reconciler) provide(ctx context.Context, owner *clusterv1.Cluster, infra *v1alpha1.ProxmoxCluster) error {
	t, err := tenant.Of(ctx, r.Client, infra.Namespace)
	if err != nil {
		return err
	}
	if err := condition.Needs(tenant.Kind, t); err != nil {
		return err
	}
	grant, err := tenant.Open(ctx, r.Client, r.Sites, infra.Namespace)
	if err != nil {
		return err
	}
	if err := grant.Check(tenant.Use{Hosts: namedHosts(infra.Spec)}); err != nil {
		return err
	}
	domains, err := failureDomains(infra.Spec, t.Spec.Hosts, grant.Site.Object.Status.Hosts)
	if err != nil {
		return err
	}
	infra.Status.FailureDomains = domains
	if infra.Spec.ControlPlaneEndpointFrom != nil {
		if err := r.reserveEndpoint(ctx, grant, owner, infra); err != nil {
			return err
		}
	}
	infra.Status.Initialization.Provisioned = new(true)
	return nil
}

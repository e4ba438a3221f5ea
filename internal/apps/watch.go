package apps

import (
	"context"

	workloadv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

const workers = 4

// start adds a controller that follows the grant and all that is made for clusters and pools.
// concerned returns the controller's objects for a namespace, narrowed by a cluster's and a pool's name where given.
func start(mgr ctrl.Manager, name string, r reconcile.Reconciler, hosted bool, concerned func(ctx context.Context, namespace, cluster, pool string) []ctrl.Request) (*providers, error) {
	c, b := mgr.GetClient(), ctrl.NewControllerManagedBy(mgr).Named(name).WithOptions(condition.Options(workers))
	events := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []ctrl.Request {
		switch obj := obj.(type) {
		case *v1alpha1.ProxmoxSite:
			var requests []ctrl.Request
			onSite := func(tenant *v1alpha1.ProxmoxTenant) bool { return tenant.Spec.Site == obj.Name }
			for _, tenant := range condition.Requests(ctx, c, &v1alpha1.ProxmoxTenantList{}, onSite) {
				requests = append(requests, concerned(ctx, tenant.Name, "", "")...)
			}
			return requests
		case *v1alpha1.ProxmoxTenant:
			return concerned(ctx, obj.Name, "", "")
		case *v1alpha1.ProxmoxNetwork, *appsv1.VirtualPrivateCloud:
			return concerned(ctx, obj.GetNamespace(), "", "")
		case *v1alpha1.AddressPool:
			return concerned(ctx, obj.Namespace, obj.Labels[ClusterLabel], "")
		case *appsv1.Kubernetes:
			return concerned(ctx, obj.Namespace, obj.Name, "")
		case *appsv1.KubernetesNodes:
			return concerned(ctx, obj.Namespace, obj.Spec.Cluster, obj.Name)
		}
		if cluster := obj.GetLabels()[ClusterLabel]; cluster != "" {
			return concerned(ctx, obj.GetNamespace(), cluster, obj.GetLabels()[PoolLabel])
		}
		return nil
	})
	for _, kind := range []client.Object{
		&v1alpha1.ProxmoxSite{}, &v1alpha1.ProxmoxNetwork{}, &appsv1.Kubernetes{}, &appsv1.KubernetesNodes{},
		&appsv1.VirtualPrivateCloud{}, &clusterv1.Cluster{}, &v1alpha1.ProxmoxCluster{}, &v1alpha1.LocalControlPlane{}, &v1alpha1.AddressPool{},
		&clusterv1.MachineDeployment{}, &clusterv1.MachineHealthCheck{}, &clusterv1.MachineSet{}, &clusterv1.Machine{},
		&v1alpha1.ProxmoxMachineTemplate{}, &v1alpha1.ProxmoxMachine{}, &v1alpha1.ClusterAddon{}, &corev1.Secret{},
	} {
		b = b.Watches(kind, events)
	}
	// A tenant's status also changes with each VMID that it gives out.
	b = b.Watches(&v1alpha1.ProxmoxTenant{}, events, builder.WithPredicates(condition.ReadinessChanged()))
	if hosted {
		b = b.Watches(&workloadv1.Deployment{}, events).Watches(&corev1.ServiceAccount{}, events).Watches(&rbacv1.Role{}, events).Watches(&rbacv1.RoleBinding{}, events)
	}
	built, err := b.Build(r)
	return &providers{
		mapper: mgr.GetRESTMapper(), found: map[schema.GroupKind]schema.GroupVersionKind{},
		watch: func(kind client.Object) error { return built.Watch(source.Kind(mgr.GetCache(), kind, events)) },
	}, err
}

// Package access gives each tenant a way into the management API: the right to write the apps kinds in its namespace,
// and to read its own clusters' kubeconfigs.
package access

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/pki"
)

const (
	// accountName names the ServiceAccount behind a tenant's kubeconfigs, and its binding to tenantRole.
	accountName = "moorage-tenant"
	tenantRole  = "moorage:tenant"
	// kubeconfigsRole names a Role in each tenant's namespace, and its binding.
	kubeconfigsRole = "moorage-kubeconfigs"

	// recheckInterval bounds how long a change made by hand stands.
	recheckInterval = 10 * time.Minute
	// namespaceDelay is when to look again for a namespace that is not there.
	namespaceDelay = 5 * time.Second
)

// Reconciler keeps the roles and bindings in each tenant's namespace. They give nothing until Issue makes the account.
type Reconciler struct {
	Client client.Client
}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	ownersChanged := predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool { return isTenants(e.ObjectOld) != isTenants(e.ObjectNew) }}
	return ctrl.NewControllerManagedBy(mgr).Named("tenant-access").
		For(&v1alpha1.ProxmoxTenant{}, builder.WithPredicates(condition.ReadinessChanged())).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, cluster client.Object) []ctrl.Request {
			return []ctrl.Request{{NamespacedName: client.ObjectKey{Name: cluster.GetNamespace()}}}
		}), builder.WithPredicates(ownersChanged)).
		WithOptions(condition.Options(2)).
		Complete(r)
}

// Reconcile brings one tenant's rights in line with its clusters.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	tenant := &v1alpha1.ProxmoxTenant{}
	if err := r.Client.Get(ctx, req.NamespacedName, tenant); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	var clusters clusterv1.ClusterList
	if err := r.Client.List(ctx, &clusters, client.InNamespace(tenant.Name)); err != nil {
		return ctrl.Result{}, err
	}
	switch err := r.grant(ctx, tenant, kubeconfigs(clusters.Items)); {
	case apierrors.IsNotFound(err), apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		return ctrl.Result{RequeueAfter: namespaceDelay}, nil
	case err != nil:
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: wait.Jitter(recheckInterval, 1)}, nil
}

// grant binds tenantRole last, since Granted looks for that.
func (r *Reconciler) grant(ctx context.Context, tenant *v1alpha1.ProxmoxTenant, secrets []string) error {
	role := &rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Namespace: tenant.Name, Name: kubeconfigsRole}}
	// A rule without names would open every Secret, and so there is always one: a name that no Secret can have.
	rule := rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"secrets"}, Verbs: []string{"get"}, ResourceNames: append(secrets, "-")}
	if err := keep(ctx, r.Client, tenant, role, func() { role.Rules = []rbacv1.PolicyRule{rule} }); err != nil {
		return err
	}
	if err := r.bind(ctx, tenant, kubeconfigsRole, "Role", kubeconfigsRole); err != nil {
		return err
	}
	return r.bind(ctx, tenant, accountName, "ClusterRole", tenantRole)
}

func (r *Reconciler) bind(ctx context.Context, tenant *v1alpha1.ProxmoxTenant, name, roleKind, role string) error {
	binding := &rbacv1.RoleBinding{ObjectMeta: metav1.ObjectMeta{Namespace: tenant.Name, Name: name}}
	return keep(ctx, r.Client, tenant, binding, func() {
		binding.RoleRef = rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: roleKind, Name: role}
		binding.Subjects = []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Namespace: tenant.Name, Name: accountName}}
	})
}

// keep makes an object exist as set leaves it, and go with its tenant. One that is so already is not written.
func keep(ctx context.Context, c client.Client, tenant *v1alpha1.ProxmoxTenant, object client.Object, set func()) error {
	_, err := controllerutil.CreateOrPatch(ctx, c, object, func() error {
		set()
		return controllerutil.SetOwnerReference(tenant, object, c.Scheme())
	})
	return err
}

// kubeconfigs leaves out a name that is also that of an operator's own Cluster's kubeconfig.
func kubeconfigs(clusters []clusterv1.Cluster) []string {
	var names, others []string
	for i := range clusters {
		cluster := &clusters[i]
		if isTenants(cluster) {
			names = append(names, cluster.Name+pki.AdminKubeconfigSuffix)
		} else {
			others = append(others, cluster.Name+"-kubeconfig")
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(names, func(name string) bool { return slices.Contains(others, name) })
}

// isTenants goes by the Cluster, since a tenant can give a Kubernetes any name, also one that is taken.
func isTenants(cluster client.Object) bool {
	return slices.ContainsFunc(cluster.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
		return owner.APIVersion == appsv1.GroupVersion.String() && owner.Kind == "Kubernetes"
	})
}

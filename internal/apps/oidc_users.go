package apps

import (
	"context"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// bindUsers keeps one ClusterRoleBinding for each role that anyone has.
func bindUsers(ctx context.Context, tenant client.Client, cluster *appsv1.Kubernetes) error {
	var problems []error
	for _, role := range []struct{ name, clusterRole string }{{"admin", "cluster-admin"}, {"view", "view"}} {
		subjects := usersWith(cluster, role.name)
		binding := &rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: "moorage:oidc-" + role.name}}
		var err error
		if len(subjects) == 0 {
			if err = tenant.Get(ctx, client.ObjectKeyFromObject(binding), binding); err == nil {
				err = tenant.Delete(ctx, binding)
			}
			err = client.IgnoreNotFound(err)
		} else {
			_, err = controllerutil.CreateOrUpdate(ctx, tenant, binding, func() error {
				binding.RoleRef = rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role.clusterRole}
				binding.Subjects = subjects
				return nil
			})
		}
		if err != nil {
			problems = append(problems, condition.Blocked("UsersBlocked",
				"cannot write ClusterRoleBinding %s in the cluster: %v; check the cluster's admission webhooks and policies", binding.Name, err).Polled())
		}
	}
	return worst(problems...)
}

func usersWith(cluster *appsv1.Kubernetes, role string) (subjects []rbacv1.Subject) {
	for _, user := range cluster.Spec.OIDC.Users {
		if usesOIDC(cluster) && user.Role == role && user.Email != "" {
			subjects = append(subjects, rbacv1.Subject{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: user.Email})
		}
	}
	return subjects
}

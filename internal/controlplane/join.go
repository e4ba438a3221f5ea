package controlplane

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrapapi "k8s.io/cluster-bootstrap/token/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/pki"
)

const (
	nodesGroup     = "system:nodes"
	bootstrapGroup = "system:bootstrappers:nodes"
	// The bootstrap token never changes, since that would replace every worker. It lapses once Moorage stops
	// extending it.
	tokenLifetime = 24 * time.Hour
	// tenantTimeout bounds calls to a cluster, whose admin can make them hang.
	tenantTimeout = 30 * time.Second
)

// admitWorkers keeps in the cluster what a Talos worker needs to ask for its certificates. Nothing here approves one.
func admitWorkers(ctx context.Context, tenant client.Client, approver *approver, token pki.BootstrapToken, now time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, tenantTimeout)
	defer cancel()
	var (
		secret        = &corev1.Secret{ObjectMeta: named(metav1.NamespaceSystem, token.SecretName())}
		bootstrappers = &rbacv1.ClusterRoleBinding{ObjectMeta: named("", "moorage:node-bootstrapper")}
		admins        = &rbacv1.ClusterRoleBinding{ObjectMeta: named("", adminGroup)}
		role          = &rbacv1.Role{ObjectMeta: named(metav1.NamespaceDefault, "moorage:api-endpoints")}
		nodes         = &rbacv1.RoleBinding{ObjectMeta: named(role.Namespace, role.Name)}
		blocked       error
	)
	keep := func(object client.Object, set func()) {
		if blocked != nil {
			return
		}
		if _, err := controllerutil.CreateOrUpdate(ctx, tenant, object, func() error { set(); return nil }); err != nil {
			blocked = condition.Blocked("JoinBlocked", "cannot write %s in the cluster, which workers need: %v; check the cluster's admission webhooks and policies",
				object.GetName(), err).Polled()
		}
	}
	keep(secret, func() { extendToken(secret, token, now) })
	keep(bootstrappers, func() {
		bootstrappers.RoleRef, bootstrappers.Subjects = bind("ClusterRole", "system:node-bootstrapper", bootstrapGroup)
	})
	keep(admins, func() { admins.RoleRef, admins.Subjects = bind("ClusterRole", "cluster-admin", adminGroup) })
	// Talos looks for the certificate service at the addresses of the kubernetes Service.
	keep(role, func() {
		read := []string{"get", "list", "watch"}
		role.Rules = []rbacv1.PolicyRule{
			{APIGroups: []string{""}, Resources: []string{"endpoints"}, Verbs: read},
			{APIGroups: []string{"discovery.k8s.io"}, Resources: []string{"endpointslices"}, Verbs: read},
		}
	})
	keep(nodes, func() { nodes.RoleRef, nodes.Subjects = bind("Role", role.Name, nodesGroup) })
	if blocked == nil {
		approver.trustToken(token)
	}
	return blocked
}

func extendToken(secret *corev1.Secret, token pki.BootstrapToken, now time.Time) {
	expiry, err := time.Parse(time.RFC3339, string(secret.Data[bootstrapapi.BootstrapTokenExpirationKey]))
	if err != nil || expiry.Sub(now) < tokenLifetime/2 {
		expiry = now.Add(tokenLifetime)
	}
	secret.Type, secret.Data = corev1.SecretTypeBootstrapToken, token.SecretData(expiry, bootstrapGroup)
}

func bind(kind, role, group string) (rbacv1.RoleRef, []rbacv1.Subject) {
	return rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: role},
		[]rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.GroupKind, Name: group}}
}

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

package controlplane

import (
	"context"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrapapi "k8s.io/cluster-bootstrap/token/api"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/internal/condition"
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
func admitWorkers(ctx context.Context, tenant client.Client, approver *approver, token string, now time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, tenantTimeout)
	defer cancel()
	tokenID, _, _ := strings.Cut(token, ".")
	var (
		secret        = &corev1.Secret{ObjectMeta: named(metav1.NamespaceSystem, bootstrapapi.BootstrapTokenSecretPrefix+tokenID)}
		bootstrappers = &rbacv1.ClusterRoleBinding{ObjectMeta: named("", "moorage:node-bootstrapper")}
		admins        = &rbacv1.ClusterRoleBinding{ObjectMeta: named("", adminGroup)}
		role          = &rbacv1.Role{ObjectMeta: named(metav1.NamespaceDefault, "moorage:api-endpoints")}
		nodes         = &rbacv1.RoleBinding{ObjectMeta: named(role.Namespace, role.Name)}
	)
	for _, wanted := range []struct {
		object client.Object
		set    func()
	}{
		{secret, func() { setToken(secret, token, now) }},
		{bootstrappers, func() {
			bootstrappers.RoleRef, bootstrappers.Subjects = bind("ClusterRole", "system:node-bootstrapper", bootstrapGroup)
		}},
		{admins, func() { admins.RoleRef, admins.Subjects = bind("ClusterRole", "cluster-admin", adminGroup) }},
		// Talos looks for the certificate service at the addresses of the kubernetes Service.
		{role, func() {
			read := []string{"get", "list", "watch"}
			role.Rules = []rbacv1.PolicyRule{
				{APIGroups: []string{""}, Resources: []string{"endpoints"}, Verbs: read},
				{APIGroups: []string{"discovery.k8s.io"}, Resources: []string{"endpointslices"}, Verbs: read},
			}
		}},
		{nodes, func() { nodes.RoleRef, nodes.Subjects = bind("Role", role.Name, nodesGroup) }},
	} {
		if _, err := controllerutil.CreateOrUpdate(ctx, tenant, wanted.object, func() error { wanted.set(); return nil }); err != nil {
			return condition.Blocked("JoinBlocked", "cannot write %s in the cluster, which workers need: %v; check the cluster's admission webhooks and policies",
				wanted.object.GetName(), err).Polled()
		}
	}
	approver.trustToken(tokenID)
	return nil
}

func setToken(secret *corev1.Secret, token string, now time.Time) {
	expiry, err := time.Parse(time.RFC3339, string(secret.Data[bootstrapapi.BootstrapTokenExpirationKey]))
	if err != nil || expiry.Sub(now) < tokenLifetime/2 {
		expiry = now.Add(tokenLifetime)
	}
	id, password, _ := strings.Cut(token, ".")
	secret.Type = corev1.SecretTypeBootstrapToken
	secret.Data = secretData{
		bootstrapapi.BootstrapTokenIDKey:               []byte(id),
		bootstrapapi.BootstrapTokenSecretKey:           []byte(password),
		bootstrapapi.BootstrapTokenExpirationKey:       []byte(expiry.UTC().Format(time.RFC3339)),
		bootstrapapi.BootstrapTokenUsageAuthentication: []byte("true"),
		bootstrapapi.BootstrapTokenExtraGroupsKey:      []byte(bootstrapGroup),
	}
}

func bind(kind, role, group string) (rbacv1.RoleRef, []rbacv1.Subject) {
	return rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: role},
		[]rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.GroupKind, Name: group}}
}

func named(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name}
}

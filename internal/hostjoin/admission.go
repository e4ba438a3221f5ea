package hostjoin

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	rbacapply "k8s.io/client-go/applyconfigurations/rbac/v1"
	bootstraputil "k8s.io/cluster-bootstrap/token/util"

	"moorage.dev/moorage/internal/pki"
)

const (
	tokenLifetime = 15 * time.Minute
	// The values of these labels are the Node's name.
	joiningLabel = "moorage.dev/joining-host"
	joinedLabel  = "moorage.dev/joined-host"
)

// admit returns a token that gets a kubelet its first certificate, and lets the Node renew that by itself.
func (c *cluster) admit(ctx context.Context, node string) (token string, err error) {
	if err := c.revokeToken(ctx, node); err != nil {
		return "", err
	}
	if token, err = bootstraputil.GenerateBootstrapToken(); err != nil {
		return "", err
	}
	bearer := pki.BootstrapToken(token)
	_, err = c.CoreV1().Secrets(metav1.NamespaceSystem).Create(ctx, &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: bearer.SecretName(), Labels: map[string]string{joiningLabel: node}},
		Type:       corev1.SecretTypeBootstrapToken,
		Data:       bearer.SecretData(time.Now().Add(tokenLifetime)),
	}, metav1.CreateOptions{})
	if err != nil {
		return "", err
	}
	const approvals = "system:certificates.k8s.io:certificatesigningrequests:"
	return token, errors.Join(
		c.bind(ctx, node, "request", joiningLabel, bearer.User(), "system:node-bootstrapper"),
		c.bind(ctx, node, "approve", joiningLabel, bearer.User(), approvals+"nodeclient"),
		c.bind(ctx, node, "renew", joinedLabel, "system:node:"+node, approvals+"selfnodeclient"),
	)
}

func (c *cluster) bind(ctx context.Context, node, purpose, label, user, role string) error {
	binding := rbacapply.ClusterRoleBinding("moorage:host:" + node + ":" + purpose).
		WithLabels(map[string]string{label: node}).
		WithSubjects(rbacapply.Subject().WithAPIGroup(rbacv1.GroupName).WithKind(rbacv1.UserKind).WithName(user)).
		WithRoleRef(rbacapply.RoleRef().WithAPIGroup(rbacv1.GroupName).WithKind("ClusterRole").WithName(role))
	_, err := c.RbacV1().ClusterRoleBindings().Apply(ctx, binding, metav1.ApplyOptions{FieldManager: "moorage", Force: true})
	return err
}

// revokeToken also removes the token of an earlier run that was cut short.
func (c *cluster) revokeToken(ctx context.Context, node string) error {
	joining := metav1.ListOptions{LabelSelector: joiningLabel + "=" + node}
	return errors.Join(
		c.CoreV1().Secrets(metav1.NamespaceSystem).DeleteCollection(ctx, metav1.DeleteOptions{}, joining),
		c.RbacV1().ClusterRoleBindings().DeleteCollection(ctx, metav1.DeleteOptions{}, joining),
	)
}

func (c *cluster) revokeAll(ctx context.Context, node string) error {
	joined := metav1.ListOptions{LabelSelector: joinedLabel + "=" + node}
	return errors.Join(c.revokeToken(ctx, node), c.RbacV1().ClusterRoleBindings().DeleteCollection(ctx, metav1.DeleteOptions{}, joined))
}

package access

import (
	"context"
	"fmt"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
)

// Token is a tenant's credential. The API server may have made it end sooner than was asked.
type Token struct {
	Secret  string
	Expires time.Time
}

func account(tenant string) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: tenant, Name: accountName}}
}

// Granted reports whether the controller has given the tenant's account its rights.
func Granted(ctx context.Context, c client.Reader, tenant string) (bool, error) {
	err := c.Get(ctx, client.ObjectKey{Namespace: tenant, Name: accountName}, &rbacv1.RoleBinding{})
	return err == nil, client.IgnoreNotFound(err)
}

// Issue returns a new token, which is stored nowhere. Earlier ones stay valid.
func Issue(ctx context.Context, c client.Client, tenant *v1alpha1.ProxmoxTenant, validFor time.Duration) (Token, error) {
	wanted := account(tenant.Name)
	// Another command may be making it too.
	if err := keep(ctx, c, tenant, wanted, func() { wanted.AutomountServiceAccountToken = new(false) }); client.IgnoreAlreadyExists(err) != nil {
		return Token{}, fmt.Errorf("making ServiceAccount %s/%s: %w", tenant.Name, accountName, err)
	}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(validFor / time.Second))}}
	if err := c.SubResource("token").Create(ctx, account(tenant.Name), request); err != nil {
		return Token{}, fmt.Errorf("asking for a token of ServiceAccount %s/%s: %w", tenant.Name, accountName, err)
	}
	return Token{Secret: request.Status.Token, Expires: request.Status.ExpirationTimestamp.Time}, nil
}

// Revoke ends every token of a tenant, since each names the account by its UID. It reports whether any was ever issued.
func Revoke(ctx context.Context, c client.Client, tenant string) (bool, error) {
	err := c.Delete(ctx, account(tenant))
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

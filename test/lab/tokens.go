package lab

import (
	"net/http"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
)

// TenantUser names the tenant's user.
func (l *Lab) TenantUser() string { return "moorage-tenant-" + l.Name + "@pve" }

// TenantToken names the tenant's token.
func (l *Lab) TenantToken() string { return l.TenantUser() + "!moorage" }

// SecretOf names the Secret of one of the three tokens.
func (l *Lab) SecretOf(tokenID string) string {
	return map[string]string{OperatorToken: "operator-", InventoryToken: "inventory-", l.TenantToken(): "tenant-"}[tokenID] + l.Name
}

// TokenSecret returns the Secret of one of the three tokens, not yet read.
func (l *Lab) TokenSecret(tokenID string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemNamespace, Name: l.SecretOf(tokenID)}}
}

// Token returns what the Secret of one of the three tokens holds now.
func (l *Lab) Token(tokenID string) proxmox.Token {
	l.T.Helper()
	token, err := site.ReadToken(l.T.Context(), l.Env.Client, l.SecretOf(tokenID))
	require.NoError(l.T, err)
	return token
}

// AdminToken returns that of Proxmox's administrator.
func (l *Lab) AdminToken() proxmox.Token {
	l.T.Helper()
	token, err := proxmox.NewToken(l.Sim.AdminToken())
	require.NoError(l.T, err)
	return token
}

func (l *Lab) checkTokens() {
	for _, call := range l.Sim.Calls() {
		vmid := Target(call)
		call.TokenID = proxmox.TokenFamily(call.TokenID)
		switch {
		case call.Method == http.MethodGet:
			assert.Contains(l.T, []string{OperatorToken, InventoryToken, l.TenantToken()}, call.TokenID, "token of GET %s", call.Path)
		case vmid >= FirstVMID && vmid <= LastVMID, strings.HasSuffix(call.Path, "/clone"), strings.Contains(call.Path, "/storage/moorage-seed-"+l.Name+"/"):
			assert.Equal(l.T, l.TenantToken(), call.TokenID, "token of %s %s", call.Method, call.Path)
		default:
			assert.Equal(l.T, OperatorToken, call.TokenID, "token of %s %s", call.Method, call.Path)
		}
	}
}

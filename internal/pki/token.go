package pki

import (
	"strings"
	"time"

	bootstrapapi "k8s.io/cluster-bootstrap/token/api"
)

// BootstrapToken lets a kubelet ask for its first certificate. It has the form abcdef.0123456789abcdef.
type BootstrapToken string

func (t BootstrapToken) id() string {
	id, _, _ := strings.Cut(string(t), ".")
	return id
}

// User is who the API server takes the token's bearer for.
func (t BootstrapToken) User() string { return bootstrapapi.BootstrapUserPrefix + t.id() }

// SecretName names the Secret in kube-system that makes the token valid.
func (t BootstrapToken) SecretName() string { return bootstrapapi.BootstrapTokenSecretPrefix + t.id() }

// SecretData is that Secret's content. The bearer is in the groups, besides system:bootstrappers.
func (t BootstrapToken) SecretData(expiry time.Time, groups ...string) map[string][]byte {
	id, secret, _ := strings.Cut(string(t), ".")
	data := map[string][]byte{
		bootstrapapi.BootstrapTokenIDKey:               []byte(id),
		bootstrapapi.BootstrapTokenSecretKey:           []byte(secret),
		bootstrapapi.BootstrapTokenExpirationKey:       []byte(expiry.UTC().Format(time.RFC3339)),
		bootstrapapi.BootstrapTokenUsageAuthentication: []byte("true"),
	}
	if len(groups) > 0 {
		data[bootstrapapi.BootstrapTokenExtraGroupsKey] = []byte(strings.Join(groups, ","))
	}
	return data
}

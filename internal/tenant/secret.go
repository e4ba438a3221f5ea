package tenant

import "moorage.dev/moorage/api/v1alpha1"

// TokenSecret names the Secret, in Moorage's own namespace, that holds a tenant's token.
func TokenSecret(t *v1alpha1.ProxmoxTenant) string {
	if t.Spec.Existing != nil {
		return t.Spec.Existing.TokenSecret
	}
	return tokenSecret(t.Name)
}

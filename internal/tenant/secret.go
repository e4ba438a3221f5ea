package tenant

import "moorage.dev/moorage/api/v1alpha1"

// TokenSecret names the Secret, in Moorage's own namespace, that holds a tenant's token.
func TokenSecret(t *v1alpha1.ProxmoxTenant) string { return tokenSecret(t.Name) }

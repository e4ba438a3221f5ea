package tenant

import (
	"context"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
)

// Segment names the broadcast domain of a VLAN, as AddressPools do.
func Segment(siteName, bridge string, vlan int32) string {
	return segment(siteName, v1alpha1.TenantNetwork{Bridge: bridge, VLAN: vlan})
}

// RevokeTokens removes every token of a user that Moorage made for a tenant. The tenant's controller issues a new one.
func RevokeTokens(ctx context.Context, s *site.Site, t *v1alpha1.ProxmoxTenant) error {
	if t.Spec.Existing != nil || !s.HasOperator() {
		return nil
	}
	a, err := readAccess(ctx, s, t)
	if err != nil || !a.ownsUser() {
		return err
	}
	for _, token := range a.user.Tokens {
		if err := s.Operator.DeleteToken(ctx, a.user.ID, token.Name); err != nil && !proxmox.Is(err, proxmox.NotFound) {
			return err
		}
	}
	return nil
}

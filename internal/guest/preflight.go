package guest

import (
	"context"

	"moorage.dev/moorage/internal/proxmox"
)

// AuditDestruction says, without a change, whether the guest's Audit would let Destroy go on with this configuration.
func (g *Guest) AuditDestruction(ctx context.Context, config proxmox.Config) error {
	return g.Audit.BeforeDestroy(ctx, withoutStripping(config))
}

package guest

import (
	"context"

	"moorage.dev/moorage/internal/proxmox"
)

// Audit looks at a VM's disks at the two moments when a wrong one does harm. An error stops the step.
type Audit interface {
	BeforeStart(context.Context, proxmox.Config) error
	BeforeDestroy(context.Context, proxmox.Config) error
}

// startable audits a configuration that has just been read. A locked VM may be about to get other drives.
func (g *Guest) startable(ctx context.Context, config proxmox.Config) error {
	if err := g.unlocked(config); err != nil || g.Audit == nil {
		return err
	}
	return g.Audit.BeforeStart(ctx, config)
}

// destroyable says why a VM whose configuration has just been read must stay.
func (g *Guest) destroyable(ctx context.Context, config proxmox.Config) error {
	if err := g.unguarded(config); err != nil || g.Audit == nil {
		return err
	}
	return g.AuditDestruction(ctx, config)
}

// AuditDestruction says, without a change, whether the guest's Audit would let Destroy go on with this configuration.
func (g *Guest) AuditDestruction(ctx context.Context, config proxmox.Config) error {
	return g.Audit.BeforeDestroy(ctx, withoutStripping(config))
}

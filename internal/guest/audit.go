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

// start starts a VM whose configuration has just been read.
func (g *Guest) start(ctx context.Context, config proxmox.Config) error {
	if g.Audit != nil {
		if err := g.Audit.BeforeStart(ctx, config); err != nil {
			return err
		}
	}
	return g.API.Start(ctx, g.vm())
}

// ReadyForStart audits a stopped VM that someone else may start. A locked one may be about to get other drives.
func (g *Guest) ReadyForStart(ctx context.Context) error {
	return g.change(ctx, "", func(config proxmox.Config) error {
		if err := g.unlocked(config); err != nil || g.Audit == nil {
			return err
		}
		return g.Audit.BeforeStart(ctx, config)
	})
}

// destroyable says why a VM whose configuration has just been read must stay.
func (g *Guest) destroyable(ctx context.Context, config proxmox.Config) error {
	if err := g.unguarded(config); err != nil || g.Audit == nil {
		return err
	}
	return g.Audit.BeforeDestroy(ctx, config)
}

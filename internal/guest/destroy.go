package guest

import (
	"context"

	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
)

// Destroy returns nil once the guest is proven gone. Whatever else bears its VMID is left alone.
func (g *Guest) Destroy(ctx context.Context) error {
	ctx = site.Releasing(ctx)
	state, config, err := g.observe(ctx)
	if err != nil {
		return err
	}
	if g.MayHaveHA {
		// A VM that has to stay keeps its HA.
		if state == Ours {
			err = g.destroyable(ctx, config)
		}
		if err == nil {
			err = g.leaveHA(ctx)
		}
	}
	if err != nil || state != Ours {
		return err
	}
	if config["template"] != "1" {
		err := g.change(ctx, "", func(config proxmox.Config) error {
			if err := g.destroyable(ctx, config); err != nil {
				return err
			}
			return g.API.Stop(ctx, g.vm())
		})
		if err != nil {
			return err
		}
	}
	return g.change(ctx, g.Storage, func(config proxmox.Config) error {
		if err := g.destroyable(ctx, config); err != nil {
			return err
		}
		return g.destroyWithDisks(ctx, config)
	})
}

// Abandon destroys a guest whose making may have been cut short, with whatever that left.
func (g *Guest) Abandon(ctx context.Context) error {
	ctx = site.Releasing(ctx)
	if err := g.Settle(ctx); err != nil {
		return err
	}
	if err := g.Tidy(ctx); err != nil {
		return err
	}
	return g.Destroy(ctx)
}

// Tidy removes what only the making of a guest needed: its uploads, and the protection that it has from its template.
func (g *Guest) Tidy(ctx context.Context) error {
	if err := g.RemoveUploads(ctx); err != nil {
		return err
	}
	return g.disinherit(ctx)
}

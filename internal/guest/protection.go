package guest

import (
	"context"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
)

// unguarded respects an operator's protection, and a backup or migration under way.
func (g *Guest) unguarded(config proxmox.Config) error {
	if config["protection"] == "1" {
		return condition.Blocked("Protected", "VM %d is protected; to let it go, run `qm set %[1]d --protection 0` on %s", g.Stamp.VMID, g.Host).Polled()
	}
	return g.unlocked(config)
}

func (g *Guest) unlocked(config proxmox.Config) error {
	if lock := config["lock"]; lock != "" {
		return condition.Waiting("Locked", "VM %d is locked (%s); if no task is running for it, run `qm unlock %[1]d` on %[3]s", g.Stamp.VMID, lock, g.Host).Polled()
	}
	return nil
}

// inheritsProtection reports whether a VM is protected only because its template is. Boot lifts that before it adds the
// seed, so any later protection is an operator's.
func inheritsProtection(config proxmox.Config) bool {
	return config["protection"] == "1" && config[seedSlot] == "" && config["template"] != "1"
}

// disinherit lets a clone go that is deleted before Boot has lifted its template's protection.
func (g *Guest) disinherit(ctx context.Context) error {
	state, config, err := g.observe(ctx)
	if err == nil && state == Ours && inheritsProtection(config) {
		_, err = g.unprotect(ctx, config)
	}
	return err
}

// ownUnprotected is own for a guest that has yet to start.
func (g *Guest) ownUnprotected(ctx context.Context) (proxmox.Config, error) {
	config, err := g.own(ctx)
	if err != nil || !inheritsProtection(config) {
		return config, err
	}
	return g.unprotect(ctx, config)
}

// unprotect lifts the protection that a clone inherits from its template. While it stands, no drive can be removed.
func (g *Guest) unprotect(ctx context.Context, config proxmox.Config) (proxmox.Config, error) {
	if err := g.configure(ctx, "", config, proxmox.Config{"delete": "protection"}); err != nil {
		return nil, err
	}
	return g.own(ctx)
}

package guest

import (
	"context"

	"moorage.dev/moorage/internal/proxmox"
)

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

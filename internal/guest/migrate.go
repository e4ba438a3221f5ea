package guest

import (
	"context"

	"moorage.dev/moorage/internal/proxmox"
)

// Ties is what binds a guest to its host.
type Ties struct {
	// Borrowed are the disks that other VMs own. Proxmox migrates none of them.
	Borrowed []string
	// Hardware names what keeps the guest from migrating while it runs, if it does.
	Hardware string
}

// Ties reads a guest that no task has locked, and follows it if it has migrated.
func (g *Guest) Ties(ctx context.Context) (ties Ties, err error) {
	config, err := g.own(ctx)
	if err != nil {
		return ties, err
	}
	if err := g.unlocked(config); err != nil {
		return ties, err
	}
	for _, drive := range Disks(config) {
		if disk := proxmox.DiskOf(drive); proxmox.DiskOwner(disk) != 0 && proxmox.DiskOwner(disk) != g.Stamp.VMID {
			ties.Borrowed = append(ties.Borrowed, disk)
		}
	}
	switch cpu := proxmox.ParseProperties(config["cpu"]); {
	case len(config.Mappings()) > 0:
		ties.Hardware = "a PCI device"
	case cpu[""]+cpu["cputype"] == "host", cpu[""]+cpu["cputype"] == "max":
		// Proxmox would try, and the guest may crash on a CPU that differs.
		ties.Hardware = "its host's own CPU type"
	default:
		return ties, nil
	}
	running, err := g.Running(ctx)
	if !running {
		ties.Hardware = ""
	}
	return ties, err
}

// Migrate takes a guest to another host, and then looks where it is: HA migrates in its own time, and a task that
// fails while it tidies up has moved the guest all the same.
// storage is the host-local one that its disks are copied from, if any.
func (g *Guest) Migrate(ctx context.Context, host, storage string) error {
	from := g.Host
	failure := g.change(ctx, storage, func(proxmox.Config) error {
		if g.Host == host {
			return nil
		}
		return g.API.MigrateLive(ctx, g.vm(), host)
	})
	if _, err := g.own(ctx); err != nil || g.Host != from {
		return err
	}
	return failure
}

package guest

import (
	"context"
	"maps"
	"slices"
	"strings"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
)

// Proxmox destroys a VM even if a storage fails to remove its disk. Nothing then proves whose the disk is, so Moorage
// cannot delete it later: it avoids a failure that it can foresee, and reports the others.

// storagesReady holds a destroy back while a storage with one of the guest's own drives is out of service.
func (g *Guest) storagesReady(ctx context.Context, drives ...string) error {
	for _, drive := range drives {
		disk := proxmox.DiskOf(drive)
		if proxmox.DiskOwner(disk) != g.Stamp.VMID {
			continue
		}
		if out, err := g.Site.StorageOut(ctx, g.Host, proxmox.DiskStorage(disk)); err != nil {
			return err
		} else if out {
			return condition.Blocked("StorageInactive", "destroying VM %d would leave disk %s behind, since its storage is disabled or inactive on %s; bring the storage back or, if it is lost, destroy the VM by hand",
				g.Stamp.VMID, disk, g.Host).Polled()
		}
	}
	return nil
}

// destroyWithDisks destroys a stopped VM whose configuration has just been read.
func (g *Guest) destroyWithDisks(ctx context.Context, config proxmox.Config) error {
	if err := g.storagesReady(ctx, slices.Sorted(maps.Values(Disks(config)))...); err != nil {
		return err
	}
	return g.destroyAndReport(ctx)
}

// destroyAndReport returns a problem for the disks that stay, which makes an event and a line in the log. The next
// attempt finds the VM gone.
func (g *Guest) destroyAndReport(ctx context.Context) error {
	left, err := g.API.DestroyAndCheck(ctx, g.vm())
	if len(left) == 0 {
		return err
	}
	commands := make([]string, len(left))
	for i, disk := range left {
		commands[i] = site.Command("pvesm", "free", disk.ID)
	}
	return condition.Blocked("DiskLeft", "VM %d is destroyed, but Proxmox could not remove all its disks (%s); run `%s` on %s",
		g.Stamp.VMID, left[0].Cause, strings.Join(commands, "; "), g.Host).Polled()
}

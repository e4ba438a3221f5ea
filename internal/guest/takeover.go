package guest

import (
	"context"
	"slices"
	"strconv"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
)

// TakeOver gives a guest that has never run those of its data disks that a stripped one on its host keeps.
// disks are the guest's own, theirs are the holder's, and keep names those among theirs that may be taken.
func (g *Guest) TakeOver(ctx context.Context, disks []v1alpha1.Disk, holder *Guest, theirs []v1alpha1.Disk, keep []string) error {
	for i, disk := range disks {
		if !slices.Contains(keep, disk.Name) {
			continue
		}
		config, err := g.ownUnprotected(ctx)
		if err != nil {
			return err
		}
		held, err := holder.own(ctx)
		if err != nil {
			return err
		}
		from := holder.dataSlots(held, theirs)[disk.Name]
		switch {
		case from == "":
			continue
		case g.dataSlots(config, disks)[disk.Name] != "":
			return condition.Blocked("DiskTwice", "VM %d and VM %d both have a disk %s; remove the one that lacks the data", g.Stamp.VMID, holder.Stamp.VMID, disk.Name).Polled()
		case g.Host != holder.Host:
			return condition.Blocked("HolderMoved", "VM %d on %s is to take disk %s from VM %d; migrate that from %s to %[2]s", g.Stamp.VMID, g.Host, disk.Name, holder.Stamp.VMID, holder.Host).Polled()
		}
		to := mountSlot(i)
		for n := 1; !g.Container && (n == 1 || config[to] != ""); n++ {
			to = "virtio" + strconv.Itoa(n)
		}
		err = g.run(ctx, stateOf(held[from]).Storage, func() error {
			return g.API.HandOver(ctx, proxmox.Slot{VM: holder.vm(), Key: from, Digest: held["digest"]}, proxmox.Slot{VM: g.vm(), Key: to, Digest: config["digest"]})
		})
		if err != nil {
			return err
		}
	}
	config, err := g.own(ctx)
	if err != nil {
		return err
	}
	return g.growData(ctx, config, disks)
}

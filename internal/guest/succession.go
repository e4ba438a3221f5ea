package guest

import (
	"context"

	"moorage.dev/moorage/internal/proxmox"
)

// Succeed makes the holder, and renames another holder's disk for it. No running VM may have the disk. Proxmox renames
// only between two VMs on one host, so the carrier is made to list it there.
// unused is asked about that last of all, after the wait for a slot. Succeed returns nil without the disk if it says no,
// or if a stranger has taken either VMID. It may be repeated.
func (h *Holder) Succeed(ctx context.Context, carrier *Holder, disk string, unused func() (bool, error)) error {
	target, err := h.ensure(ctx, "")
	if err != nil || target == nil || target.Disk != "" {
		return err
	}
	source, err := carrier.ensure(ctx, disk)
	if err != nil || source == nil {
		return err
	}
	return carrier.run(ctx, h.Storage, func() error {
		if ok, err := unused(); err != nil || !ok {
			return err
		}
		return h.API.HandOver(ctx,
			proxmox.Slot{VM: carrier.vm(), Key: holderSlot, Digest: source.config["digest"]},
			proxmox.Slot{VM: h.vm(), Key: holderSlot, Digest: target.config["digest"]})
	})
}

// ensure makes a holder that allocates nothing, unless it exists. It returns nil if the VMID is a stranger's.
func (h *Holder) ensure(ctx context.Context, listing string) (*Holding, error) {
	state, holding, err := h.Look(ctx)
	if err != nil || state != Absent {
		return holding, err
	}
	if err := h.create(ctx, "", listing); err != nil {
		return nil, err
	}
	_, holding, err = h.Look(ctx)
	return holding, err
}

package guest

import (
	"context"

	"moorage.dev/moorage/internal/proxmox"
)

// unpinned runs a task that needs the disk to be a disk. The wait for a slot comes first, to keep the unpinned time short.
func (h *Holder) unpinned(ctx context.Context, storage string, task func() error) error {
	return h.change(ctx, storage, func(config proxmox.Config) error {
		if err := h.holdsOneDisk(config); err != nil {
			return err
		}
		if err := h.API.Set(ctx, h.vm(), proxmox.Config{holderSlot: proxmox.DiskOf(config[holderSlot]), "digest": config["digest"]}); err != nil {
			return err
		}
		return task()
	})
}

// Grow enlarges a detached disk. Rest must follow.
func (h *Holder) Grow(ctx context.Context, bytes int64) error {
	return h.unpinned(ctx, h.Storage, func() error {
		// Unpinning made Proxmox read the size anew.
		config, err := h.own(ctx)
		if err != nil || proxmox.DiskSize(config[holderSlot]) >= bytes {
			return err
		}
		return h.API.Resize(ctx, h.vm(), holderSlot, bytes>>20, config["digest"])
	})
}

// Move takes a detached disk to another host. Rest must follow.
func (h *Holder) Move(ctx context.Context, host string) error {
	return h.unpinned(ctx, h.Storage, func() error { return h.migrate(ctx, host) })
}

// MoveShared takes the holder of a disk on shared storage to another host. No data moves and the disk stays pinned, so
// a worker may have it meanwhile. Rest must follow.
func (h *Holder) MoveShared(ctx context.Context, host string) error {
	return h.change(ctx, "", func(config proxmox.Config) error {
		if err := h.holdsOneDisk(config); err != nil {
			return err
		}
		return h.migrate(ctx, host)
	})
}

func (h *Holder) migrate(ctx context.Context, host string) error {
	err := h.API.Migrate(ctx, h.vm(), host)
	if err == nil {
		h.Host = host
	}
	return err
}

// Copy makes target, which must be absent and on the same host, with a copy of a detached disk. Rest must follow.
func (h *Holder) Copy(ctx context.Context, target *Holder) error {
	return h.unpinned(ctx, target.Storage, func() error { return h.cloneTo(ctx, target, "") })
}

// CopyInUse is Copy for a disk that is being written to, on a storage that can copy from a snapshot. Rest must follow.
func (h *Holder) CopyInUse(ctx context.Context, target *Holder) error {
	err := h.unpinned(ctx, h.Storage, func() error {
		if err := h.API.Snapshot(ctx, h.vm(), copySnapshot); err != nil {
			return err
		}
		// The snapshot has the disk unpinned, so the holder need not during the long part.
		config, err := h.own(ctx)
		if err != nil {
			return err
		}
		return h.API.Set(ctx, h.vm(), proxmox.Config{holderSlot: proxmox.DiskOf(config[holderSlot]) + ",media=cdrom", "digest": config["digest"]})
	})
	if err != nil {
		return err
	}
	return h.change(ctx, target.Storage, func(proxmox.Config) error { return h.cloneTo(ctx, target, copySnapshot) })
}

// cloneTo makes the target on the host where the holder is now.
func (h *Holder) cloneTo(ctx context.Context, target *Holder, snapshot string) error {
	return h.API.Clone(ctx, h.vm(), proxmox.Clone{
		Target: proxmox.VM{Host: h.Host, ID: target.Stamp.VMID}, Pool: target.Pool, Name: target.Stamp.Name, Description: target.description(),
		FullOn: target.Storage, Format: holderFormat, Snapshot: snapshot,
	})
}

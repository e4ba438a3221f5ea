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

const (
	holderSlot = "scsi0"
	// copySnapshot exists only while an attached disk is copied.
	copySnapshot = "moorage-copy"
	// RecordPrefix starts the line of a holder's notes that describes its disk.
	RecordPrefix = "moorage-ledger/1 "
)

// Holder is a VM that never runs and owns one disk. At rest it is protected, and pinned: it lists the disk as a cdrom,
// which Proxmox neither migrates nor destroys with it.
type Holder struct {
	Guest
	// Record is kept in the notes. It starts with RecordPrefix.
	Record string
	// Exposed leaves the disk unpinned at rest, so that a backup of the holder includes it. No worker may have it.
	Exposed bool
}

// Holding is a holder as it was read.
type Holding struct {
	// Disk is empty unless the holder has a disk of its own.
	Disk string
	// SizeBytes misses what the disk has grown by while attached.
	SizeBytes int64
	Record    string

	config proxmox.Config
}

// HoldingIn reads the configuration of the holder with this VMID.
func HoldingIn(config proxmox.Config, vmid int) *Holding {
	holding := &Holding{config: config}
	// A clone of a pinned holder lists the disk of its source.
	if disk := proxmox.DiskOf(config[holderSlot]); proxmox.DiskOwner(disk) == vmid {
		holding.Disk, holding.SizeBytes = disk, driveSize(config[holderSlot])
	}
	for line := range strings.Lines(config["description"]) {
		if strings.HasPrefix(line, RecordPrefix) {
			holding.Record = strings.TrimSpace(line)
		}
	}
	return holding
}

// Locked reports whether a task, perhaps one that died, has the holder.
func (h *Holding) Locked() bool { return h.config["lock"] != "" }

// Look is Observe, with the holding if the VM is ours.
func (h *Holder) Look(ctx context.Context) (State, *Holding, error) {
	state, config, err := h.observe(ctx)
	if err != nil || state != Ours {
		return state, nil, err
	}
	return state, HoldingIn(config, h.Stamp.VMID), nil
}

func (h *Holder) description() string { return h.Stamp.Description() + "\n\n" + h.Record }

// Create makes the holder, which must be absent, with an empty disk. The same call writes the stamp.
func (h *Holder) Create(ctx context.Context, bytes int64) error {
	// Raw, because a qcow2 file is damaged by a second opener, and Proxmox turns image locking off.
	drive, err := new(proxmox.PropertyString).Set("", proxmox.NewDisk(h.Storage, bytes)).Set("format", "raw").Build()
	if err != nil {
		return err
	}
	return h.run(ctx, h.Storage, func() error {
		return h.API.Create(ctx, h.vm(), h.Pool, proxmox.Config{"name": h.Stamp.Name, "description": h.description(), "memory": "16", holderSlot: drive})
	})
}

// Rest undoes whatever work has left of a holding that has its disk. It makes no call if that is nothing.
func (h *Holder) Rest(ctx context.Context, holding *Holding) error {
	if changes := h.unrest(holding); changes != nil {
		if err := h.run(ctx, "", func() error { return h.API.Set(ctx, h.vm(), changes) }); err != nil {
			return err
		}
	}
	if holding.config["parent"] != copySnapshot {
		return nil
	}
	return h.change(ctx, h.Storage, func(proxmox.Config) error { return h.API.DeleteSnapshot(ctx, h.vm(), copySnapshot) })
}

// unrest returns the changes that bring a holding's configuration to rest, or nil.
func (h *Holder) unrest(holding *Holding) proxmox.Config {
	// The UUID tells a holder that lost its stamp from a stranger.
	changes := proxmox.Config{holderSlot: holding.Disk + ",media=cdrom", "protection": "1", "smbios1": "uuid=" + h.Stamp.ID}
	maps.DeleteFunc(changes, func(key, value string) bool { return hasProperties(holding.config[key], value) })
	if h.Exposed {
		delete(changes, holderSlot)
		if proxmox.ParseProperties(holding.config[holderSlot])["media"] == "cdrom" {
			changes[holderSlot] = holding.Disk
		}
	}
	if holding.Record != h.Record {
		changes["description"] = withLine(holding.config["description"], RecordPrefix, h.Record)
	}
	if len(changes) == 0 {
		return nil
	}
	changes["digest"] = holding.config["digest"]
	return changes
}

// withLine replaces the line of a description that has a prefix, and keeps people's notes.
func withLine(description, prefix, line string) string {
	kept := slices.DeleteFunc(strings.Split(description, "\n"), func(l string) bool { return strings.HasPrefix(l, prefix) })
	return strings.TrimSpace(strings.Join(kept, "\n")) + "\n\n" + line
}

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

func (h *Holder) holdsOneDisk(config proxmox.Config) error {
	others := Disks(config)
	delete(others, holderSlot)
	if len(others) > 0 {
		return condition.Blocked(UnknownDiskReason, "holder VM %d has disks that Moorage did not add: %s; give them to another VM, or remove them",
			h.Stamp.VMID, condition.List(slices.Collect(maps.Keys(others)))).Polled()
	}
	return nil
}

// Grow enlarges a detached disk. Rest must follow.
func (h *Holder) Grow(ctx context.Context, bytes int64) error {
	return h.unpinned(ctx, h.Storage, func() error {
		// Unpinning made Proxmox read the size anew.
		config, err := h.own(ctx)
		if err != nil || driveSize(config[holderSlot]) >= bytes {
			return err
		}
		return h.API.Resize(ctx, h.vm(), holderSlot, bytes>>20, config["digest"])
	})
}

// Move takes a detached disk to another host. Rest must follow.
func (h *Holder) Move(ctx context.Context, host string) error {
	err := h.unpinned(ctx, h.Storage, func() error { return h.API.Migrate(ctx, h.vm(), host) })
	if err == nil {
		h.Host = host
	}
	return err
}

// Copy makes target, which must be absent and on the same host, with a copy of a detached disk. Rest must follow.
func (h *Holder) Copy(ctx context.Context, target *Holder) error {
	return h.unpinned(ctx, target.Storage, func() error { return h.API.CopyRaw(ctx, h.vm(), "", target.asClone()) })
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
	return h.change(ctx, target.Storage, func(proxmox.Config) error { return h.API.CopyRaw(ctx, h.vm(), copySnapshot, target.asClone()) })
}

func (h *Holder) asClone() proxmox.Clone {
	return proxmox.Clone{Target: h.vm(), Pool: h.Pool, Name: h.Stamp.Name, Description: h.description(), FullOn: h.Storage}
}

// Destroy returns nil once the holder is proven gone. Its disk goes with it, so no VM may have that.
func (h *Holder) Destroy(ctx context.Context) error {
	ctx = site.Releasing(ctx)
	return h.run(ctx, h.Storage, func() error {
		state, holding, err := h.Look(ctx)
		if err != nil || state != Ours {
			return err
		}
		if err := h.holdsOneDisk(holding.config); err != nil {
			return err
		}
		changes := proxmox.Config{"protection": "0", "digest": holding.config["digest"]}
		if holding.Disk != "" {
			changes[holderSlot] = holding.Disk
		}
		if err := h.API.Set(ctx, h.vm(), changes); err != nil {
			return err
		}
		return h.API.Destroy(ctx, h.vm())
	})
}

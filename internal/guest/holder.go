package guest

import (
	"context"
	"maps"
	"slices"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
)

const (
	holderSlot = "scsi0"
	// holderFormat is raw because a qcow2 file is damaged by a second opener, and Proxmox turns image locking off.
	holderFormat = "raw"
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
		holding.Disk, holding.SizeBytes = disk, proxmox.DiskSize(config[holderSlot])
	}
	if record, found := lineWith(config["description"], RecordPrefix); found {
		holding.Record = RecordPrefix + record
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
	drive, err := rawDrive(proxmox.NewDisk(h.Storage, bytes)).Build()
	if err != nil {
		return err
	}
	return h.create(ctx, h.Storage, drive)
}

// Import is Create with a copy of a disk, whose VM must be stopped and on the same host.
func (h *Holder) Import(ctx context.Context, disk string) error {
	drive, err := rawDrive(h.Storage+":0").Set("import-from", disk).Build()
	if err != nil {
		return err
	}
	return h.create(ctx, h.Storage, drive)
}

func rawDrive(disk string) *proxmox.PropertyString {
	return new(proxmox.PropertyString).Set("", disk).Set("format", holderFormat)
}

// create gives the holder no drive if that is empty.
func (h *Holder) create(ctx context.Context, storage, drive string) error {
	config := withoutEmpty(proxmox.Config{"name": h.Stamp.Name, "description": h.description(), "memory": "16", holderSlot: drive})
	return h.run(ctx, storage, func() error { return h.API.Create(ctx, h.vm(), h.Pool, config) })
}

// Rest undoes whatever work has left of a holding that has its disk. It makes no call if that is nothing.
func (h *Holder) Rest(ctx context.Context, holding *Holding) error {
	if changes := h.unrest(holding); len(changes) > 0 {
		if err := h.set(ctx, "", holding.config, changes); err != nil {
			return err
		}
	}
	if holding.config["parent"] != copySnapshot {
		return nil
	}
	return h.change(ctx, h.Storage, func(proxmox.Config) error { return h.API.DeleteSnapshot(ctx, h.vm(), copySnapshot) })
}

// unrest returns the changes that bring a holding's configuration to rest.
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
	return changes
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

// Destroy returns nil once the holder is proven gone. Its disk goes with it, so no VM may have that.
func (h *Holder) Destroy(ctx context.Context) error {
	return h.remove(site.Releasing(ctx), h.Storage, func(holding *Holding) proxmox.Config {
		return withoutEmpty(proxmox.Config{"protection": "0", holderSlot: holding.Disk})
	})
}

// Discard returns nil once a holder that owns no disk is proven gone. It may list one that is no longer there.
func (h *Holder) Discard(ctx context.Context) error {
	return h.remove(ctx, "", func(holding *Holding) proxmox.Config {
		if holding.config["protection"] != "1" {
			return nil
		}
		return proxmox.Config{"protection": "0"}
	})
}

// remove destroys the holder after the changes, if any, that prepare returns. storage is empty if it owns no disk.
func (h *Holder) remove(ctx context.Context, storage string, prepare func(*Holding) proxmox.Config) error {
	return h.run(ctx, storage, func() error {
		state, holding, err := h.Look(ctx)
		if err != nil || state != Ours {
			return err
		}
		if err := h.holdsOneDisk(holding.config); err != nil {
			return err
		}
		if storage != "" {
			if err := h.storagesReady(ctx, holding.Disk); err != nil {
				return err
			}
		}
		if changes := prepare(holding); changes != nil {
			changes["digest"] = holding.config["digest"]
			if err := h.API.Set(ctx, h.vm(), changes); err != nil {
				return err
			}
		}
		if storage == "" {
			return h.API.Destroy(ctx, h.vm())
		}
		return h.destroyAndReport(ctx)
	})
}

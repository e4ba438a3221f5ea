package guest

import (
	"context"
	"fmt"
	"strings"

	"moorage.dev/moorage/internal/proxmox"
)

const (
	// backupPrefix starts the lines of a worker's notes that say which volume is in which slot. It is a stored format.
	backupPrefix = "moorage-backup/1 "
	// maxDescription is Proxmox's limit.
	maxDescription = 8192
)

// SetBackup puts an attached volume into the worker's backups, or takes it out. The label, which is one line, goes
// into the worker's notes while there is room, so that a restored copy can tell its disks apart.
func (d *Drives) SetBackup(ctx context.Context, v Volume, on bool, label string) error {
	slot, err := d.Slot(v)
	if err != nil {
		return err
	}
	drive := proxmox.ParseProperties(d.current[slot])
	if proxmox.DiskOf(d.current[slot]) != v.Disk {
		return fmt.Errorf("VM %d no longer has disk %s; delete the pod that uses it, to have it attached again", d.guest.Stamp.VMID, v.Disk)
	}
	if drive["backup"] == flag(on) {
		return nil
	}
	drive["backup"] = flag(on)
	changes, err := build(map[string]proxmox.Properties{slot: drive})
	if err != nil {
		return err
	}
	prefix := backupPrefix + slot + " "
	if notes := withLine(d.current["description"], prefix, prefix+label); on && len(notes) <= maxDescription {
		changes["description"] = notes
	}
	changes["digest"] = d.current["digest"]
	return d.guest.run(ctx, "", func() error { return d.guest.API.Set(ctx, d.guest.vm(), changes) })
}

// BackupLabel returns what SetBackup last noted for a slot. Another volume may have taken the slot since.
func BackupLabel(config proxmox.Config, slot string) string {
	for line := range strings.Lines(config["description"]) {
		if label, ok := strings.CutPrefix(line, backupPrefix+slot+" "); ok {
			return strings.TrimSpace(label)
		}
	}
	return ""
}

// Import is Create with a copy of a disk, whose VM must be stopped and on the same host.
func (h *Holder) Import(ctx context.Context, disk string) error {
	drive, err := new(proxmox.PropertyString).Set("", h.Storage+":0").Set("format", "raw").Set("import-from", disk).Build()
	if err != nil {
		return err
	}
	return h.run(ctx, h.Storage, func() error {
		return h.API.Create(ctx, h.vm(), h.Pool, proxmox.Config{"name": h.Stamp.Name, "description": h.description(), "memory": "16", holderSlot: drive})
	})
}

package guest

import (
	"context"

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
		return d.lacks(v)
	}
	if drive["backup"] == proxmox.Flag(on) {
		return nil
	}
	drive["backup"] = proxmox.Flag(on)
	changes, err := build(map[string]proxmox.Properties{slot: drive})
	if err != nil {
		return err
	}
	prefix := backupPrefix + slot + " "
	if notes := withLine(d.current["description"], prefix, prefix+label); on && len(notes) <= maxDescription {
		changes["description"] = notes
	}
	return d.guest.set(ctx, "", d.current, changes)
}

// BackupLabel returns what SetBackup last noted for a slot. Another volume may have taken the slot since.
func BackupLabel(config proxmox.Config, slot string) string {
	label, _ := lineWith(config["description"], backupPrefix+slot+" ")
	return label
}

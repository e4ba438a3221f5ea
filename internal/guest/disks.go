package guest

import (
	"context"
	"errors"
	"strings"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/proxmox"
)

// Disks returns a configuration's drives and unused disks by key, without its cdroms.
func Disks(config proxmox.Config) map[string]string {
	disks := map[string]string{}
	for key, drive := range config {
		if (driveKey.MatchString(key) || mountKey.MatchString(key) || strings.HasPrefix(key, "unused")) && isDisk(drive) {
			disks[key] = drive
		}
	}
	return disks
}

func isDisk(drive string) bool {
	return drive != "" && proxmox.ParseProperties(drive)["media"] != "cdrom"
}

// BootDisk returns the key of the disk that a VM boots from.
func BootDisk(config proxmox.Config) (string, error) {
	order := strings.Split(proxmox.ParseProperties(config["boot"])["order"], ";")
	for _, key := range append(order, "scsi0", "virtio0", "sata0", "ide0") {
		if drive := config[key]; driveKey.MatchString(key) && isDisk(drive) {
			return key, nil
		}
	}
	return "", errors.New("the template has no boot disk; give it one as scsi0")
}

// DiskState is where a disk is, and how large.
type DiskState struct {
	Storage string
	Bytes   int64
}

func stateOf(drive string) DiskState {
	return DiskState{Storage: proxmox.DiskStorage(proxmox.DiskOf(drive)), Bytes: proxmox.DiskSize(drive)}
}

// dataSlots finds a guest's data disks by name: a VM's by their serial numbers, a container's by their order.
func (g *Guest) dataSlots(config proxmox.Config, disks []v1alpha1.Disk) map[string]string {
	slots := map[string]string{}
	for i, disk := range disks {
		for slot, drive := range Disks(config) {
			if g.Container && slot == mountSlot(i) || !g.Container && proxmox.ParseProperties(drive)["serial"] == disk.Name {
				slots[disk.Name] = slot
			}
		}
	}
	return slots
}

func (g *Guest) dataDisks(config proxmox.Config, disks []v1alpha1.Disk) map[string]DiskState {
	states := map[string]DiskState{}
	for name, slot := range g.dataSlots(config, disks) {
		states[name] = stateOf(config[slot])
	}
	return states
}

func (g *Guest) rootSlot(config proxmox.Config) (string, error) {
	if g.Container {
		return rootSlot, nil
	}
	return BootDisk(config)
}

// Held reads which of its data disks a guest has.
func (g *Guest) Held(ctx context.Context, disks []v1alpha1.Disk) (State, map[string]DiskState, error) {
	state, config, err := g.observe(ctx)
	if err != nil || state != Ours {
		return state, nil, err
	}
	return state, g.dataDisks(config, disks), nil
}

package guest

import (
	"context"
	"maps"
	"strconv"
	"time"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/proxmox"
)

// shutdownPatience is how long a guest has to write its data out before its power is cut.
const shutdownPatience = 2 * time.Minute

// DiskState is where a disk is, and how large.
type DiskState struct {
	Storage string
	Bytes   int64
}

func stateOf(drive string) DiskState {
	return DiskState{Storage: proxmox.DiskStorage(proxmox.DiskOf(drive)), Bytes: driveSize(drive)}
}

// Size is what a guest has now, whatever is pending.
type Size struct {
	Cores, MemoryMiB int32
	Root             DiskState
	// Disks are by name. One that the guest lacks is left out.
	Disks map[string]DiskState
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

func (g *Guest) ownDrives(ctx context.Context) (*Drives, error) {
	drives := &Drives{guest: g}
	return drives, drives.reread(ctx)
}

// Measure reads the size of a guest that has these data disks.
func (g *Guest) Measure(ctx context.Context, disks []v1alpha1.Disk) (Size, error) {
	drives, err := g.ownDrives(ctx)
	if err != nil {
		return Size{}, err
	}
	config := drives.current
	root, err := g.rootSlot(config)
	memory := proxmox.ParseProperties(config["memory"])
	return Size{
		Cores: count(config["cores"]) * max(count(config["sockets"]), 1), MemoryMiB: count(memory[""] + memory["current"]),
		Root: stateOf(config[root]), Disks: g.dataDisks(config, disks),
	}, err
}

// count is 0 for a setting that is not there.
func count(text string) int32 {
	n, _ := strconv.ParseInt(text, 10, 32)
	return int32(n)
}

// Resize gives a guest other cores and memory, and grows its disks. A container takes all that as it runs. A VM that
// must restart for it is shut down, and left for the caller to start.
func (g *Guest) Resize(ctx context.Context, wanted *v1alpha1.MachineConfig) error {
	config, err := g.own(ctx)
	if err != nil {
		return err
	}
	if err := g.unlocked(config); err != nil {
		return err
	}
	changes := proxmox.Config{"cores": number(wanted.Cores / max(count(config["sockets"]), 1)), "memory": number(wanted.MemoryMiB)}
	if maps.DeleteFunc(changes, func(key, value string) bool { return config[key] == value }); len(changes) > 0 {
		changes["digest"] = config["digest"]
		if err := g.run(ctx, "", func() error { return g.API.Set(ctx, g.vm(), changes) }); err != nil {
			return err
		}
	}
	if wanted.DiskSize != nil {
		if err := g.grow(ctx, config, wanted.DiskSize.Value()); err != nil {
			return err
		}
	}
	if err := g.growData(ctx, config, wanted.Disks); err != nil {
		return err
	}
	drives, err := g.ownDrives(ctx)
	if err != nil || drives.pending["cores"]+drives.pending["memory"] == "" {
		return err
	}
	return g.shutDown(ctx)
}

func (g *Guest) growData(ctx context.Context, config proxmox.Config, disks []v1alpha1.Disk) error {
	slots := g.dataSlots(config, disks)
	for _, disk := range disks {
		if slots[disk.Name] == "" {
			continue
		}
		if err := g.growSlot(ctx, config, slots[disk.Name], disk.Size.Value()); err != nil {
			return err
		}
	}
	return nil
}

func (g *Guest) shutDown(ctx context.Context) error {
	return g.change(ctx, "", func(proxmox.Config) error { return g.API.Shutdown(ctx, g.vm(), shutdownPatience) })
}

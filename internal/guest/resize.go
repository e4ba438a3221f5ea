package guest

import (
	"context"
	"maps"
	"strconv"

	"k8s.io/apimachinery/pkg/api/resource"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/proxmox"
)

// Size is what a guest has now, whatever is pending.
type Size struct {
	Cores, MemoryMiB int32
	Root             DiskState
	// Disks are by name. One that the guest lacks is left out.
	Disks map[string]DiskState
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
		if err := g.set(ctx, "", config, changes); err != nil {
			return err
		}
	}
	if err := g.growRoot(ctx, config, wanted.DiskSize); err != nil {
		return err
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

// growRoot does nothing for a size that is not set.
func (g *Guest) growRoot(ctx context.Context, config proxmox.Config, size *resource.Quantity) error {
	if size == nil {
		return nil
	}
	disk, err := g.rootSlot(config)
	if err != nil {
		return err
	}
	return g.growSlot(ctx, config, disk, size.Value())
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

func (g *Guest) growSlot(ctx context.Context, config proxmox.Config, disk string, wantBytes int64) error {
	if proxmox.DiskSize(config[disk]) >= wantBytes {
		return nil
	}
	return g.change(ctx, stateOf(config[disk]).Storage, func(current proxmox.Config) error {
		return g.API.Resize(ctx, g.vm(), disk, proxmox.Mebibytes(wantBytes), current["digest"])
	})
}

package guest

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
)

// Proxmox lets no container be without a root disk, so a stripped one gets an empty stand-in. Only a mount point can be
// allocated, which is why the stand-in begins as one.
const (
	standInSlot  = "mp255"
	standInBytes = 8 << 20
	oldRootSlot  = "unused255"
	// dropPrefix starts the line of a container's notes that tells the unused disks that Strip has yet to delete from anyone else's.
	dropPrefix = "moorage-drop/1 "
	// stripSteps is a shutdown, a container's three changes, and a last look.
	stripSteps = 5
)

// Strip shuts a guest down for good, and takes from it its NICs and all disks but those named in keep. What is left is
// the holder of those disks. It returns them.
func (g *Guest) Strip(ctx context.Context, disks []v1alpha1.Disk, keep []string) (map[string]DiskState, error) {
	for step := range stripSteps {
		config, err := g.own(ctx)
		if err != nil {
			return nil, err
		}
		slots := g.dataSlots(config, disks)
		maps.DeleteFunc(slots, func(name, _ string) bool { return !slices.Contains(keep, name) })
		next := g.strippedVM
		if g.Container {
			next = g.strippedContainer
		}
		changes := next(config, slices.Collect(maps.Values(slots)))
		if len(changes) == 0 {
			return g.dataDisks(config, disks), nil
		}
		if err := g.destroyable(ctx, config); err != nil {
			return nil, err
		}
		if step == 0 {
			// That changes the digest if anything was pending.
			if err := g.shutDown(ctx); err != nil {
				return nil, err
			}
			continue
		}
		if err := g.applyStrip(ctx, config, changes); err != nil {
			return nil, err
		}
	}
	return nil, fmt.Errorf("VM %d still has disks or NICs that Proxmox was told to remove", g.Stamp.VMID)
}

// applyStrip makes sure that the guest is stopped, since a running one would keep the changes pending.
func (g *Guest) applyStrip(ctx context.Context, config, changes proxmox.Config) error {
	return g.run(ctx, g.Storage, func() error {
		if running, err := g.Running(ctx); err != nil {
			return err
		} else if running {
			return condition.Waiting("Stopping", "VM %d still runs; if Proxmox HA keeps it running, take it out of HA", g.Stamp.VMID).Polled()
		}
		changes["digest"] = config["digest"]
		return g.API.Configure(ctx, g.vm(), changes)
	})
}

// surplus lists a guest's NICs, and its attached disks that are not in these slots.
func surplus(config proxmox.Config, kept []string) []string {
	disks := Disks(config)
	return slices.DeleteFunc(slices.Sorted(maps.Keys(config)), func(key string) bool {
		attached := disks[key] != "" && !strings.HasPrefix(key, "unused") || key == "efidisk0" || key == "tpmstate0"
		return slices.Contains(kept, key) || !attached && !ownedKey.MatchString(key)
	})
}

func (g *Guest) strippedVM(config proxmox.Config, kept []string) proxmox.Config {
	keys := surplus(config, kept)
	if len(keys) == 0 {
		return nil
	}
	// Forced, a disk is deleted and not merely detached.
	return proxmox.Config{"delete": strings.Join(keys, ","), "force": "1", "onboot": "0"}
}

// strippedContainer returns the next of three changes: make the stand-in, detach what is to go, and delete that.
func (g *Guest) strippedContainer(config proxmox.Config, kept []string) proxmox.Config {
	if dropped := droppedDisks(config); dropped != nil {
		var unused []string
		for _, key := range slices.Sorted(maps.Keys(config)) {
			if strings.HasPrefix(key, "unused") && slices.Contains(dropped, config[key]) {
				unused = append(unused, key)
			}
		}
		return withoutEmpty(proxmox.Config{"delete": strings.Join(unused, ","), "description": withLine(config["description"], dropPrefix, "")})
	}
	hasRoot := proxmox.DiskSize(config[rootSlot]) != standInBytes
	if hasRoot && config[standInSlot] == "" {
		return proxmox.Config{standInSlot: proxmox.NewDisk(g.Storage, standInBytes) + ",mp=/moorage", "onboot": "0"}
	}
	keys := surplus(config, append(kept, rootSlot))
	if len(keys) == 0 {
		return nil
	}
	changes := proxmox.Config{"delete": strings.Join(keys, ",")}
	var dropped []string
	for _, key := range keys {
		if mountKey.MatchString(key) && key != standInSlot {
			dropped = append(dropped, proxmox.DiskOf(config[key]))
		}
	}
	if hasRoot {
		// Proxmox forgets a root disk that is replaced, so the same change lists it as unused.
		changes[rootSlot] = proxmox.DiskOf(config[standInSlot]) + ",size=" + strconv.Itoa(standInBytes>>20) + "M"
		changes[oldRootSlot] = proxmox.DiskOf(config[rootSlot])
		dropped = append(dropped, changes[oldRootSlot])
	}
	if dropped != nil {
		changes["description"] = withLine(config["description"], dropPrefix, dropPrefix+strings.Join(dropped, " "))
	}
	return changes
}

func droppedDisks(config proxmox.Config) []string {
	list, found := lineWith(config["description"], dropPrefix)
	if !found {
		return nil
	}
	return strings.Fields(list)
}

// withoutStripping hides from an audit the disks that an interrupted Strip has left, which are Moorage's to delete.
func withoutStripping(config proxmox.Config) proxmox.Config {
	dropped, rest := droppedDisks(config), maps.Clone(config)
	maps.DeleteFunc(rest, func(key, value string) bool {
		return key == standInSlot && proxmox.DiskSize(value) == standInBytes || strings.HasPrefix(key, "unused") && slices.Contains(dropped, value)
	})
	return rest
}

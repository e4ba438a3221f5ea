package site

import (
	"context"
	"slices"
	"time"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
)

// Bridge looks a bridge up on a host. An answer that satisfies the caller may be a minute old; another is checked again.
func (s *Site) Bridge(ctx context.Context, host, name string, satisfies func(proxmox.Bridge) bool) (bridge proxmox.Bridge, found bool, err error) {
	for _, maxAge := range []time.Duration{Recent, Fresh} {
		bridges, err := s.bridges.get(ctx, host, maxAge, func() ([]proxmox.Bridge, error) { return s.Auditor.Bridges(ctx, host) })
		if err != nil {
			return proxmox.Bridge{}, false, err
		}
		i := slices.IndexFunc(bridges, func(b proxmox.Bridge) bool { return b.Name == name })
		if found = i >= 0; found {
			if bridge = bridges[i]; satisfies(bridge) {
				break
			}
		}
	}
	return bridge, found, nil
}

// Answers is false for a host that its cluster cannot reach, though the inventory may list it as online. A yes may be
// a minute old.
func (s *Site) Answers(ctx context.Context, host string) bool {
	_, err := s.bridges.get(ctx, host, Recent, func() ([]proxmox.Bridge, error) { return s.Auditor.Bridges(ctx, host) })
	return !proxmox.Is(err, proxmox.HostDown)
}

// CheckWiped refuses space on a storage that hands one disk's data on to the next. A yes may be a minute old.
func (s *Site) CheckWiped(ctx context.Context, inventory *Inventory, storage string) error {
	if !slices.ContainsFunc(inventory.HostNames(), func(host string) bool { return inventory.Hosts[host].Storages[storage].Thick() }) {
		return nil
	}
	for _, maxAge := range []time.Duration{Recent, Fresh} {
		all, err := s.storages.get(ctx, struct{}{}, maxAge, func() ([]proxmox.Storage, error) { return s.Auditor.Storages(ctx) })
		if err != nil || slices.ContainsFunc(all, func(d proxmox.Storage) bool { return d.ID == storage && d.SafeRemove == 1 }) {
			return err
		}
	}
	return condition.Blocked("NotWiped", "storage %s is thick LVM without saferemove, so a disk would show what deleted ones held; use another, or ask the operator to run `%s` and to zero the volume group's free space",
		storage, Command("pvesm", "set", storage, "--saferemove", "1")).Polled()
}

// StorageOut reports whether a storage is disabled, or inactive on a host that is online. One that the host does not
// have at all is not out, since it will not come back. While the storage is active, this costs no call.
func (s *Site) StorageOut(ctx context.Context, host, storage string) (bool, error) {
	inventory, err := s.Inventory(ctx)
	if err == nil && !inventory.Hosts[host].Storages[storage].Active {
		inventory, err = s.InventoryWithin(ctx, Fresh)
	}
	if err != nil || !inventory.Hosts[host].Online {
		return false, err
	}
	if seen, listed := inventory.Hosts[host].Storages[storage]; listed {
		return !seen.Active, nil
	}
	defined, err := s.Auditor.Storages(ctx)
	return slices.ContainsFunc(defined, func(d proxmox.Storage) bool { return d.ID == storage && d.Disabled == 1 }), err
}

// TemplateConfig reads the configuration of a template that Moorage did not make.
func (s *Site) TemplateConfig(ctx context.Context, vm proxmox.VM) (proxmox.Config, error) {
	return s.templates.get(ctx, vm, PollInterval, func() (proxmox.Config, error) { return s.Auditor.Config(ctx, vm) })
}

// Mappings lists the PCI resource mappings of anyone's VM. The answer may be a minute old.
func (s *Site) Mappings(ctx context.Context, vm proxmox.VM) ([]string, error) {
	return s.mappings.get(ctx, vm, Recent, func() ([]string, error) {
		config, err := s.Auditor.Config(ctx, vm)
		return config.Mappings(), err
	})
}

// Volumes lists everyone's disks on a storage as a host sees it. The answer may be a minute old.
// Proxmox lists a disk only to a token that may change it, so without an operator's token the list is empty.
func (s *Site) Volumes(ctx context.Context, inventory *Inventory, host, storage string) ([]proxmox.Volume, error) {
	if !s.HasOperator() {
		return nil, nil
	}
	read := func() ([]proxmox.Volume, error) { return s.Operator.Volumes(ctx, host, storage) }
	if inventory.Hosts[host].Storages[storage].Shared {
		// One host's failure must not stand for the others.
		if volumes, err := s.volumes.get(ctx, storage, Recent, read); !proxmox.Is(err, proxmox.HostDown, proxmox.Other) {
			return volumes, err
		}
	}
	return s.volumes.get(ctx, host+"/"+storage, Recent, read)
}

// TakenVMIDs returns the ids of all guests, and those that a disk on one of these storages bears. Whoever takes such
// an id comes to own the disk.
func (s *Site) TakenVMIDs(ctx context.Context, inventory *Inventory, storages []string) (map[int]bool, error) {
	taken := make(map[int]bool, len(inventory.Guests))
	for vmid := range inventory.Guests {
		taken[vmid] = true
	}
	for _, storage := range storages {
		disks, err := s.disksOn(ctx, inventory, storage)
		if err != nil {
			return nil, err
		}
		for _, disk := range disks {
			taken[int(disk.VMID)] = true
		}
	}
	return taken, nil
}

// disksOn lists a storage's disks on all hosts. It passes over a host that fails, so that one broken host does not stop
// the others; but if all that answer fail, so does it.
func (s *Site) disksOn(ctx context.Context, inventory *Inventory, storage string) ([]proxmox.Volume, error) {
	var disks []proxmox.Volume
	var failure error
	listed := false
	for _, host := range inventory.HostsWith(storage) {
		volumes, err := s.Volumes(ctx, inventory, host, storage)
		switch {
		case proxmox.Is(err, proxmox.HostDown):
		case proxmox.Is(err, proxmox.Other):
			failure = err
		case err != nil, inventory.Hosts[host].Storages[storage].Shared:
			return volumes, err
		default:
			disks, listed = append(disks, volumes...), true
		}
	}
	if listed {
		return disks, nil
	}
	return nil, failure
}

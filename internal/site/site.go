// Package site holds what all controllers share about one Proxmox cluster: its connection, its inventory and its limits.
package site

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/stamp"
)

const (
	// PollInterval is how often a site's inventory is taken.
	PollInterval = 5 * time.Second
	// Recent is the age of a cached read of what rarely changes.
	Recent = time.Minute
	// Fresh is the age for a second look at something that stands in the way.
	Fresh = 2 * time.Second
)

// Site is an open ProxmoxSite.
type Site struct {
	// Object must not be changed.
	Object *v1alpha1.ProxmoxSite
	// Operator makes tenants and images. For a tenant's guest it only writes HA entries.
	// On a site without an operator's token, it answers every call with ErrNoOperator.
	Operator *proxmox.Client
	// Auditor reads the whole cluster.
	Auditor *proxmox.Client

	*link
	*state
}

// link lasts until the site's endpoints, trust or tokens change.
type link struct {
	settings   settings
	connection *proxmox.Connection
	inventory  cache[struct{}, *Inventory]
	bridges    cache[string, []proxmox.Bridge]
	templates  cache[proxmox.VM, proxmox.Config]
	mappings   cache[proxmox.VM, []string]
	volumes    cache[string, []proxmox.Volume]
	storages   cache[struct{}, []proxmox.Storage]
	privileges cache[struct{}, struct{}]
	version    cache[struct{}, string]
	// prepared is the generation at which the shared objects were last seen in place.
	prepared atomic.Int64
}

// state lasts as long as the site.
type state struct {
	limiter limiter
	keyring proxmox.Keyring
	// halted is set once the site is being uninstalled.
	halted atomic.Bool
	latest atomic.Pointer[Inventory]
	notify func(context.Context, Change)
}

// As returns a client for another token, such as a tenant's. It keeps working when that token is rotated.
func (s *Site) As(token proxmox.Token) *proxmox.Client {
	return s.connection.As(token).Outliving(&s.keyring, s.Auditor).Guarded(s.guard)
}

// Region returns the value of the Nodes' region label.
func (s *Site) Region() string { return cmp.Or(s.Object.Spec.Region, s.Object.Name) }

// Stamp returns the mark of what this site's installation makes for an object.
func (s *Site) Stamp(kind, namespace, name string) stamp.Stamp {
	return stamp.Stamp{Installation: s.Object.Spec.InstallationID, Kind: kind, Namespace: namespace, Name: name}
}

// Inventory returns the last poll's listing.
func (s *Site) Inventory(ctx context.Context) (*Inventory, error) {
	return s.InventoryWithin(ctx, 3*PollInterval)
}

// InventoryWithin returns a listing no older than maxAge. If it takes a new one, watchers hear what changed.
func (s *Site) InventoryWithin(ctx context.Context, maxAge time.Duration) (*Inventory, error) {
	return s.inventory.get(ctx, struct{}{}, maxAge, func() (*Inventory, error) {
		taken := time.Now()
		resources, err := s.resources(ctx)
		if err != nil {
			return nil, err
		}
		now := NewInventory(taken, resources)
		change := diff(cmp.Or(s.latest.Swap(now), &Inventory{}), now)
		if change.Layout || len(change.Guests) > 0 {
			change.Site = s.Object.Name
			s.notify(ctx, change)
		}
		return now, nil
	})
}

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

// Wipes reports whether a thick LVM storage zeroes the disks that it frees. A yes may be a minute old.
func (s *Site) Wipes(ctx context.Context, storage string) (bool, error) {
	for _, maxAge := range []time.Duration{Recent, Fresh} {
		all, err := s.storages.get(ctx, struct{}{}, maxAge, func() ([]proxmox.Storage, error) { return s.Auditor.Storages(ctx) })
		if err != nil {
			return false, err
		}
		if slices.ContainsFunc(all, func(d proxmox.Storage) bool { return d.ID == storage && d.SafeRemove == 1 }) {
			return true, nil
		}
	}
	return false, nil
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

// Run calls task, which runs one Proxmox task, within the site's limits.
func (s *Site) Run(ctx context.Context, slot Slot, task func() error) error {
	if inventory := s.latest.Load(); slot.Storage != "" && (inventory == nil || !inventory.Hosts[slot.Host].Storages[slot.Storage].Shared) {
		slot.Storage = slot.Host + "/" + slot.Storage
	}
	return s.limiter.run(ctx, slot, task)
}

package site

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"moorage.dev/moorage/internal/proxmox"
)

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

// LastInventory returns the latest listing however old it is, or nil. It never calls Proxmox.
func (s *Site) LastInventory() *Inventory { return s.latest.Load() }

// resources lists the site, as an endpoint with quorum sees it if there is one.
func (s *Site) resources(ctx context.Context) ([]proxmox.Resource, error) {
	resources, err := s.Auditor.Resources(ctx)
	offline := func(r proxmox.Resource) bool { return r.Type == "node" && r.Status != "online" }
	if slices.ContainsFunc(resources, offline) && s.Auditor.SeekQuorum(ctx) {
		return s.Auditor.Resources(ctx)
	}
	return resources, err
}

// Change is what differs between two inventories, apart from usage figures.
type Change struct {
	Site string
	// Guests holds the ids of those that came, went or changed.
	Guests map[int]bool
	// Templates is set if a template is among them.
	Templates bool
	// Layout is set if a host or storage came, went or changed state, or a pool went.
	Layout bool
}

func diff(old, now *Inventory) Change {
	change := Change{Guests: map[int]bool{}}
	for _, guests := range []map[int]Guest{old.Guests, now.Guests} {
		for vmid := range guests {
			if was, is := old.Guests[vmid], now.Guests[vmid]; was != is {
				change.Guests[vmid] = true
				change.Templates = change.Templates || was.Template || is.Template
			}
		}
	}
	change.Layout = !maps.EqualFunc(old.Hosts, now.Hosts, func(a, b Host) bool {
		return a.Online == b.Online && slices.Equal(a.usableStorages(), b.usableStorages())
	})
	for pool := range old.Pools {
		change.Layout = change.Layout || !now.Pools[pool]
	}
	return change
}

func (h Host) usableStorages() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(h.Storages)), func(id string) bool { return !h.Storages[id].Usable() })
}

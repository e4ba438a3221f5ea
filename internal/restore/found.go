package restore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/stamp"
	"moorage.dev/moorage/internal/tenant"
)

// parallelReads stays near the number of Proxmox's API workers.
const parallelReads = 4

// found is what a site has now.
type found struct {
	site      *site.Site
	inventory *site.Inventory
	tenants   []v1alpha1.ProxmoxTenant
	// guests has every guest in a pool or a tenant's range, by VMID.
	guests map[int]*guestFound
	gaps   []gap
}

type guestFound struct {
	// config is nil if it cannot be read.
	config proxmox.Config
	// stamp is nil unless it is this installation's.
	stamp *stamp.Stamp
}

// gap is a guest that may be Moorage's, and of which too little is known. The tenant may be unknown too.
type gap struct{ tenant, why string }

func readSite(ctx context.Context, sites *site.Registry, name string, tenants []v1alpha1.ProxmoxTenant) (*found, error) {
	s, err := sites.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	// A token that may not see everything gets a shorter listing, and no error.
	if err := site.CheckRights(ctx, s.Auditor, site.InventoryRights()); err != nil {
		return nil, err
	}
	f := &found{site: s, tenants: tenants, guests: map[int]*guestFound{}}
	if f.inventory, err = s.InventoryWithin(ctx, 0); err != nil {
		return nil, err
	}
	vmids := slices.Sorted(maps.Keys(f.inventory.Guests))
	failures := make([]error, len(vmids))
	var group errgroup.Group
	group.SetLimit(parallelReads)
	for i, vmid := range vmids {
		if f.inventory.Guests[vmid].Pool == "" && f.tenantOf(vmid) == "" {
			continue
		}
		g := &guestFound{}
		f.guests[vmid] = g
		group.Go(func() error {
			failures[i] = f.read(ctx, vmid, g)
			return nil
		})
	}
	_ = group.Wait() // Failures are gaps.
	for i, vmid := range vmids {
		pool := f.inventory.Guests[vmid].Pool
		// A tenant that was added after the backup can be told only by its pool's usual name.
		later := strings.HasPrefix(pool, tenant.DefaultPool("")) && pool != s.Object.Spec.Templates.Pool
		if owner := f.tenantOf(vmid); failures[i] != nil && (owner != "" || later) {
			f.gaps = append(f.gaps, gap{owner, fmt.Sprintf("VM %d cannot be read: %v", vmid, failures[i])})
		}
	}
	return f, ctx.Err()
}

func (f *found) read(ctx context.Context, vmid int, g *guestFound) error {
	listed := f.inventory.Guests[vmid]
	if !f.inventory.Hosts[listed.Host].Online {
		return fmt.Errorf("host %s is offline", listed.Host)
	}
	config, err := f.site.Auditor.Config(ctx, proxmox.VM{Host: listed.Host, ID: vmid, Container: listed.Container})
	if err != nil {
		return err
	}
	mark, stamped := stamp.Find(config["description"], vmid)
	if lock := config["lock"]; !stamped && (lock == "clone" || lock == "create") {
		return fmt.Errorf("it is still being made (lock: %s)", lock)
	}
	if g.config = config; stamped && mark.Installation == f.site.Object.Spec.InstallationID {
		g.stamp = &mark
	}
	return nil
}

// tenantOf names the tenant whose pool or range a guest is in, if any.
func (f *found) tenantOf(vmid int) string {
	for _, t := range f.tenants {
		if t.Spec.VMIDs.Contains(int32(vmid)) || t.Spec.Pool != "" && t.Spec.Pool == f.inventory.Guests[vmid].Pool {
			return t.Name
		}
	}
	return ""
}

// has reports whether the guest with an identity is, or for all that is known may be, at a VMID.
func (f *found) has(vmid int32, id string) bool {
	g := f.guests[int(vmid)]
	switch {
	case g == nil:
		_, listed := f.inventory.Guests[int(vmid)]
		return listed
	case g.config == nil:
		return true
	case g.stamp == nil:
		return id != "" && strings.EqualFold(g.config.UUID(), id)
	}
	return g.stamp.ID == id
}

// proveGone fails for a machine that has run, and whose VMID is taken by a guest that the inventory does not list.
func (f *found) proveGone(ctx context.Context, m *v1alpha1.ProxmoxMachine) error {
	if m.Spec.ProviderID == "" || m.Spec.Placement == nil {
		return nil
	}
	vmid := int(m.Spec.Placement.VMID)
	if _, listed := f.inventory.Guests[vmid]; listed {
		return nil
	}
	free, err := f.site.Auditor.VMIDFree(ctx, vmid)
	if err == nil && !free {
		err = fmt.Errorf("it exists, but is not listed to token %s", f.site.Auditor.TokenID())
	}
	if err != nil {
		return fmt.Errorf("VM %d cannot be read: %w", vmid, err)
	}
	return nil
}

package machine

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/volume"
)

// audited has a guest's disks compared with the ledger before it is started or destroyed.
func (p *pass) audited(g *guest.Guest) *guest.Guest {
	g.Audit = volume.Audit{Client: p.Client, APIReader: p.APIReader, Machine: p.machine, Guest: g}
	return g
}

// idleHolders returns the VMIDs of the site's stopped holders, which are never started and so take no memory.
func (p *pass) idleHolders(ctx context.Context, inventory *site.Inventory) (map[int]bool, error) {
	var tenants v1alpha1.ProxmoxTenantList
	if err := p.Client.List(ctx, &tenants, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	idle := map[int]bool{}
	for i := range tenants.Items {
		if tenants.Items[i].Spec.Site != p.grant.Tenant.Spec.Site {
			continue
		}
		vmids, err := site.HolderVMIDs(ctx, p.Client, client.InNamespace(tenants.Items[i].Name))
		if err != nil {
			return nil, err
		}
		for _, vmid := range vmids {
			idle[int(vmid)] = !inventory.Guests[int(vmid)].Running
		}
	}
	return idle, nil
}

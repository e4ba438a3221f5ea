package machine

import (
	"context"
	"slices"

	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
)

// enterHA lets Proxmox HA restart the VM on any host that could have been chosen for it. Its own failure domain comes
// first but does not confine it, since that domain is what may fail.
func (p *pass) enterHA(ctx context.Context, o order, inventory *site.Inventory, g *guest.Guest) error {
	needs, lists := p.machine.Spec.Placement.Reserved, p.hostLists(o)
	devices, err := p.devices(ctx, needs)
	if err != nil {
		return err
	}
	domains := o.infra.Spec.FailureDomains
	var hosts []string
	for _, name := range inventory.HostNames() {
		host := inventory.Hosts[name]
		fit := listed(lists, name) && !slices.ContainsFunc(needs.Devices, func(mapping string) bool { return devices[name][mapping] == 0 })
		for storage := range needs.DiskMiB {
			_, has := host.Storages[storage]
			fit = fit && has
		}
		for _, n := range o.nics {
			// An offline host cannot be asked, and is given the benefit of the doubt.
			if fit && host.Online {
				unfit, err := tenant.NetworkUnfit(ctx, p.grant.Site, name, n.network)
				if err != nil {
					return err
				}
				fit = unfit == ""
			}
		}
		switch domain := domainOf(domains, name); {
		case !fit && name != g.Host:
		case len(domains.Groups) > 0 && domain != "" && domain == domainOf(domains, g.Host):
			hosts = append(hosts, name+":1")
		default:
			hosts = append(hosts, name)
		}
	}
	return g.EnterHA(ctx, hosts)
}

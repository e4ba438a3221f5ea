package doctor

import (
	"context"
	"slices"
	"time"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/schedule"
	"moorage.dev/moorage/internal/site"
)

// survey is what a token that may read everything sees.
type survey struct {
	inventory *site.Inventory
	// online are the hosts that answer, and bridges theirs.
	online      []string
	bridges     site.HostBridges
	definitions []proxmox.Storage
}

// takeSurvey also checks the version and the quorum. It returns nil if it cannot see.
func (e *exam) takeSurvey(ctx context.Context, api *proxmox.Client, subject string) *survey {
	switch version, err := site.SupportedVersion(ctx, api); {
	case err != nil && version != "":
		e.add(checkVersion, Failure, subject, err.Error(), note("On each host, after reading Proxmox's release notes:"),
			onProxmox("apt", "update"), onProxmox("apt", "full-upgrade"))
	case err != nil:
		e.cannot(checkVersion, subject, err)
	}
	switch members, err := api.Membership(ctx); {
	case err != nil:
		e.cannot(checkQuorum, subject, err)
	case !members.Quorate:
		e.add(checkQuorum, Failure, subject, "the cluster has no quorum, so no guest can be made, changed or started",
			note("Bring back more than half of the hosts, or repair the network between them. This shows which are missing:"), onProxmox("pvecm", "status"))
	}

	resources, err := api.Resources(ctx)
	s := &survey{inventory: site.NewInventory(time.Now(), resources), bridges: site.HostBridges{}}
	if err == nil {
		s.definitions, err = api.Storages(ctx)
	}
	if err != nil {
		e.cannot(checkStorage, subject, err)
		return nil
	}
	for _, host := range s.inventory.HostNames() {
		online := s.inventory.Hosts[host].Online
		if online {
			s.bridges[host], err = api.Bridges(ctx, host)
		}
		switch {
		case !online || proxmox.Is(err, proxmox.HostDown):
			e.add(checkQuorum, Warning, "host "+host, "it is offline, so it was not checked and gets no guests",
				note("Bring it back. This shows what the others see of it:"), onProxmox("pvecm", "status"))
		case err != nil:
			e.cannot(checkNetwork, "host "+host, err)
		default:
			s.online = append(s.online, host)
		}
	}
	return s
}

// hostsOf returns those of a tenant's hosts that are online.
func (v *visit) hostsOf(t *v1alpha1.ProxmoxTenant) []string {
	return slices.DeleteFunc(slices.Clone(v.online), func(host string) bool { return !schedule.Allows(t.Spec.Hosts, host) })
}

package setup

import (
	"context"
	"fmt"
	"slices"
	"time"

	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
)

// survey is what the administrator's token sees.
type survey struct {
	api       *proxmox.Client
	inventory *site.Inventory
	// hosts are the online ones, and bridges theirs.
	hosts   []string
	bridges site.HostBridges
	dns     []string
	users   []proxmox.User
	acls    []proxmox.ACL
}

func takeSurvey(ctx context.Context, api *proxmox.Client) (*survey, error) {
	if _, err := site.SupportedVersion(ctx, api); err != nil {
		return nil, err
	}
	// Listings leave out what a token may not see, so a weak one would pass for an empty cluster.
	permissions, err := api.Permissions(ctx)
	if err != nil {
		return nil, err
	}
	if !permissions.Has("/", "Sys.Audit") {
		return nil, fmt.Errorf("token %s has no rights on /, as is usual for a new privilege-separated token; on a host, run: %s",
			api.TokenID(), site.Command("pveum", "acl", "modify", "/", "--roles", "Administrator", "--tokens", api.TokenID()))
	}
	resources, err := api.Resources(ctx)
	if err != nil {
		return nil, err
	}
	s := &survey{api: api, inventory: site.NewInventory(time.Now(), resources), bridges: site.HostBridges{}}
	s.hosts = slices.DeleteFunc(s.inventory.HostNames(), func(host string) bool { return !s.inventory.Hosts[host].Online })
	if len(s.hosts) == 0 {
		return nil, fmt.Errorf("no host of the Proxmox cluster is online; check its quorum with %s", site.Command("pvecm", "status"))
	}
	for _, host := range s.hosts {
		if s.bridges[host], err = api.Bridges(ctx, host); err != nil {
			return nil, err
		}
	}
	if s.dns, err = api.DNSServers(ctx, s.hosts[0]); err != nil {
		return nil, err
	}
	if s.users, err = api.Users(ctx); err != nil {
		return nil, err
	}
	s.acls, err = api.ACLs(ctx)
	return s, err
}

// bestStorage is on the most hosts, then one with linked clones, then a shared one.
func (s *survey) bestStorage() string {
	best, bestScore := "", 0
	for _, id := range s.inventory.DiskStorages() {
		hosts := s.inventory.HostsWith(id)
		if len(hosts) == 0 {
			continue
		}
		storage, score := s.inventory.Hosts[hosts[0]].Storages[id], 4*len(hosts)
		if storage.LinksClones() {
			score += 2
		}
		if storage.Shared {
			score++
		}
		if score > bestScore {
			best, bestScore = id, score
		}
	}
	return best
}

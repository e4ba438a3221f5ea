package site

import (
	"context"
	"slices"

	"moorage.dev/moorage/internal/proxmox"
)

// resources lists the site, as an endpoint with quorum sees it if there is one.
func (s *Site) resources(ctx context.Context) ([]proxmox.Resource, error) {
	resources, err := s.Auditor.Resources(ctx)
	offline := func(r proxmox.Resource) bool { return r.Type == "node" && r.Status != "online" }
	if slices.ContainsFunc(resources, offline) && s.Auditor.SeekQuorum(ctx) {
		return s.Auditor.Resources(ctx)
	}
	return resources, err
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

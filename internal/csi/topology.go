package csi

import (
	"cmp"
	"context"
	"slices"

	spec "github.com/container-storage-interface/spec/lib/go/csi"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
	"moorage.dev/moorage/internal/volume"
)

// zonesOf returns the hosts that topologies name, in order and once each.
func zonesOf(topologies ...*spec.Topology) []string {
	var hosts []string
	for _, topology := range topologies {
		if host := topology.GetSegments()[ZoneKey]; host != "" && !slices.Contains(hosts, host) {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

func grantedHosts(grant *tenant.Grant, inventory *site.Inventory) []string {
	return slices.DeleteFunc(inventory.HostNames(), func(host string) bool { return grant.Check(tenant.Use{Hosts: []string{host}}) != nil })
}

// grantedStorage returns the storage that a class means, for a volume on one of these hosts.
func grantedStorage(grant *tenant.Grant, name string, hosts []string) (string, error) {
	storage := cmp.Or(name, grant.Tenant.Spec.Storages[0])
	err := grant.Check(tenant.Use{Storage: storage})
	switch {
	case err == nil:
		return storage, nil
	case len(hosts) > 0:
		return "", invalid("no volume can be made on host %s: %v", condition.List(hosts), err)
	}
	return "", invalid("%v", err)
}

// accessible says where a volume can be attached. An offline host counts, since the answer stands for ever.
func accessible(grant *tenant.Grant, inventory *site.Inventory, storage string) []*spec.Topology {
	hosts, region := grantedHosts(grant, inventory), grant.Site.Region()
	var topologies []*spec.Topology
	for _, host := range hosts {
		if _, has := inventory.Hosts[host].Storages[storage]; has {
			topologies = append(topologies, &spec.Topology{Segments: map[string]string{RegionKey: region, ZoneKey: host}})
		}
	}
	if len(topologies) == len(hosts) {
		return []*spec.Topology{{Segments: map[string]string{RegionKey: region}}}
	}
	return topologies
}

// GetCapacity returns the room on a class's storage within the tenant's quotas: on the host that the topology names,
// or else on the one with the most. A host without the storage has none.
func (c *Controller) GetCapacity(ctx context.Context, req *spec.GetCapacityRequest) (*spec.GetCapacityResponse, error) {
	class, err := parseClass(req.GetParameters())
	if err != nil {
		return nil, err
	}
	grant, inventory, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	asked := zonesOf(req.GetAccessibleTopology())
	storage, err := grantedStorage(grant, class.storage, asked)
	if err != nil {
		return nil, err
	}
	var free int64
	for _, host := range grantedHosts(grant, inventory) {
		if on := inventory.Hosts[host].Storages[storage]; on.Usable() && (asked == nil || asked[0] == host) && unsupported(req.GetVolumeCapabilities()...) == "" {
			free = max(free, on.FreeBytes)
		}
	}
	left, _, err := volume.QuotaLeft(ctx, c.service.Client, grant.Tenant, storage)
	if err != nil {
		return nil, asStatus(err)
	}
	return &spec.GetCapacityResponse{AvailableCapacity: min(free, left)}, nil
}

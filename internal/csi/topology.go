package csi

import (
	"cmp"
	"context"
	"slices"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
	"moorage.dev/moorage/internal/volume"
)

// zones holds the hosts of a cluster's failure domains, if those are groups of hosts. Any other zone is a host.
type zones map[string][]string

func (c *Controller) zones(ctx context.Context) (zones, error) {
	cluster, infra := &clusterv1.Cluster{}, &v1alpha1.ProxmoxCluster{}
	err := c.service.Client.Get(ctx, c.cluster, cluster)
	if err == nil {
		err = c.service.Client.Get(ctx, client.ObjectKey{Namespace: c.cluster.Namespace, Name: cluster.Spec.InfrastructureRef.Name}, infra)
	}
	if client.IgnoreNotFound(err) != nil {
		return nil, asStatus(err)
	}
	groups := zones{}
	for _, group := range infra.Spec.FailureDomains.Groups {
		groups[group.Name] = group.Hosts
	}
	return groups, nil
}

// hostsOf returns the hosts that topologies name, in order and once each.
func (z zones) hostsOf(topologies ...*spec.Topology) []string {
	var hosts []string
	for _, topology := range topologies {
		segments := topology.GetSegments()
		named := z[segments[ZoneKey]]
		if segments[v1alpha1.HostLabel] != "" || named == nil {
			named = []string{cmp.Or(segments[v1alpha1.HostLabel], segments[ZoneKey])}
		}
		for _, host := range named {
			if host != "" && !slices.Contains(hosts, host) {
				hosts = append(hosts, host)
			}
		}
	}
	return hosts
}

// hostKey is the label that tells one host's Nodes from another's.
func (z zones) hostKey() string {
	if len(z) > 0 {
		return v1alpha1.HostLabel
	}
	return ZoneKey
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
func (z zones) accessible(grant *tenant.Grant, inventory *site.Inventory, storage string) []*spec.Topology {
	hosts, region := grantedHosts(grant, inventory), grant.Site.Region()
	var topologies []*spec.Topology
	for _, host := range hosts {
		if _, has := inventory.Hosts[host].Storages[storage]; has {
			topologies = append(topologies, &spec.Topology{Segments: map[string]string{RegionKey: region, z.hostKey(): host}})
		}
	}
	if len(topologies) == len(hosts) {
		return []*spec.Topology{{Segments: map[string]string{RegionKey: region}}}
	}
	return topologies
}

// GetCapacity returns the room on a class's storage within the tenant's quotas: on the host with the most, among
// those that the topology names. A host without the storage has none.
func (c *Controller) GetCapacity(ctx context.Context, req *spec.GetCapacityRequest) (*spec.GetCapacityResponse, error) {
	class, err := parseClass(req.GetParameters())
	if err != nil {
		return nil, err
	}
	grant, inventory, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	zones, err := c.zones(ctx)
	if err != nil {
		return nil, err
	}
	asked := zones.hostsOf(req.GetAccessibleTopology())
	storage, err := grantedStorage(grant, class.storage, asked)
	if err != nil {
		return nil, err
	}
	var free int64
	for _, host := range grantedHosts(grant, inventory) {
		if on := inventory.Hosts[host].Storages[storage]; on.Usable() && (asked == nil || slices.Contains(asked, host)) && unsupported(req.GetVolumeCapabilities()...) == "" {
			free = max(free, on.FreeBytes)
		}
	}
	left, _, err := volume.QuotaLeft(ctx, c.service.Client, grant.Tenant, storage)
	if err != nil {
		return nil, asStatus(err)
	}
	return &spec.GetCapacityResponse{AvailableCapacity: min(free, left)}, nil
}

package csi

import (
	"cmp"
	"context"
	"slices"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
)

// zones holds the hosts of a cluster's failure domains, if those are groups of hosts. Any other zone is a host.
type zones map[string][]string

func zonesOf(ctx context.Context, reader client.Reader, key client.ObjectKey) (zones, error) {
	cluster, infra := &clusterv1.Cluster{}, &v1alpha1.ProxmoxCluster{}
	err := reader.Get(ctx, key, cluster)
	if err == nil {
		err = reader.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: cluster.Spec.InfrastructureRef.Name}, infra)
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
	return slices.DeleteFunc(inventory.HostNames(), func(host string) bool { return !grant.HasHost(host) })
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

// Accessible says where a cluster can attach a volume that CreateVolume did not make.
func Accessible(ctx context.Context, c client.Client, cluster client.ObjectKey, grant *tenant.Grant, inventory *site.Inventory, storage string) ([]*spec.Topology, error) {
	zones, err := zonesOf(ctx, c, cluster)
	return zones.accessible(grant, inventory, storage), err
}

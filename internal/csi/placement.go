package csi

import (
	"cmp"
	"context"
	"slices"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/schedule"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
	"moorage.dev/moorage/internal/volume"
)

// placement is where a class and some topologies would have a new volume.
type placement struct {
	grant     *tenant.Grant
	inventory *site.Inventory
	zones     zones
	// class has its storage filled in.
	class class
	// hosts is nil if the topologies name none.
	hosts []string
}

// place holds a call's parameters to the cluster's grant. It normally costs no call to Proxmox.
func (c *Controller) place(ctx context.Context, parameters map[string]string, topologies ...*spec.Topology) (p placement, err error) {
	if p.class, err = parseClass(parameters); err != nil {
		return p, err
	}
	if p.grant, err = tenant.Open(ctx, c.service.Client, c.service.Sites, c.cluster.Namespace); err != nil {
		return p, asStatus(err)
	}
	if p.inventory, err = p.grant.Site.Inventory(ctx); err != nil {
		return p, asStatus(site.Explain(err))
	}
	if p.zones, err = zonesOf(ctx, c.service.Client, c.cluster); err != nil {
		return p, err
	}
	p.hosts, p.class.storage = p.zones.hostsOf(topologies...), cmp.Or(p.class.storage, p.grant.Tenant.Spec.Storages[0])
	switch err := p.grant.Check(tenant.Use{Storage: p.class.storage}); {
	case err == nil:
		return p, nil
	case len(p.hosts) > 0:
		return p, invalid("no volume can be made on host %s: %v", condition.List(p.hosts), err)
	default:
		return p, invalid("%v", err)
	}
}

// canAttachOnOne checks the hosts of a copy, which is made on its source's host whatever they are.
func (p placement) canAttachOnOne() error {
	if len(p.hosts) == 0 || slices.ContainsFunc(p.inventory.HostsWith(p.class.storage), p.allows) {
		return nil
	}
	return status.Errorf(codes.ResourceExhausted, "host %s does not have storage %s; enable it there, or use another class or node", p.hosts[0], p.class.storage)
}

func (p placement) allows(host string) bool { return schedule.Allows(p.hosts, host) }

// GetCapacity returns the room on a class's storage within the tenant's quotas: on the host with the most, among
// those that the topology names. A host without the storage has none.
func (c *Controller) GetCapacity(ctx context.Context, req *spec.GetCapacityRequest) (*spec.GetCapacityResponse, error) {
	p, err := c.place(ctx, req.GetParameters(), req.GetAccessibleTopology())
	if err != nil {
		return nil, err
	}
	var free int64
	for _, host := range grantedHosts(p.grant, p.inventory) {
		if on := p.inventory.Hosts[host].Storages[p.class.storage]; on.Usable() && p.allows(host) && unsupported(req.GetVolumeCapabilities()...) == "" {
			free = max(free, on.FreeBytes)
		}
	}
	left, _, err := volume.QuotaLeft(ctx, c.service.Client, p.grant.Tenant, p.class.storage)
	if err != nil {
		return nil, asStatus(err)
	}
	return &spec.GetCapacityResponse{AvailableCapacity: min(free, left)}, nil
}

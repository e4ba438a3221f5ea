package gateway

import (
	"context"
	"net/netip"
	"slices"

	"go4.org/netipx"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/ipam"
	"moorage.dev/moorage/internal/tenant"
)

var linkLocal = netip.MustParsePrefix("169.254.0.0/16")

func (p *pass) forbidden(ctx context.Context) ([]netip.Prefix, error) {
	var tenants v1alpha1.ProxmoxTenantList
	if err := p.Client.List(ctx, &tenants); err != nil {
		return nil, err
	}
	var own, others []v1alpha1.TenantNetwork
	for i := range tenants.Items {
		networks, err := tenant.Networks(ctx, p.Client, &tenants.Items[i])
		if err != nil {
			return nil, err
		}
		// Another VPC's subnets are behind its own gateways, and anyone may use the same addresses.
		if networks = slices.DeleteFunc(networks, v1alpha1.TenantNetwork.IsSubnet); tenants.Items[i].Name == p.tenant.Name {
			own = networks
		} else {
			others = append(others, networks...)
		}
	}
	return forbid(own, others, p.site.Spec.ControlPlaneAddress)
}

// forbid returns the addresses of other tenants' guests, less any that this tenant depends on. Their load balancers are
// there to be reached.
func forbid(own, others []v1alpha1.TenantNetwork, controlPlaneAddress string) ([]netip.Prefix, error) {
	var set netipx.IPSetBuilder
	// A grant with a range that does not parse gives no guest an address.
	change := func(apply func(*netipx.IPSet), ranges ...string) {
		if parsed, err := ipam.ParseRanges(ranges); err == nil {
			apply(parsed)
		}
	}
	set.AddPrefix(linkLocal)
	for _, n := range others {
		change(set.AddSet, n.Addresses...)
	}
	change(set.RemoveSet, controlPlaneAddress)
	for _, n := range own {
		change(set.RemoveSet, slices.Concat(n.Addresses, n.LoadBalancerAddresses, n.DNSServers)...)
	}
	merged, err := set.IPSet()
	return slices.DeleteFunc(merged.Prefixes(), func(p netip.Prefix) bool { return !p.Addr().Is4() }), err
}

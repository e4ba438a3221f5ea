package doctor

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"go4.org/netipx"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/ipam"
	"moorage.dev/moorage/internal/tenant"
)

// span is one of a tenant's networks, with the addresses that its guests get.
type span struct {
	tenant  *v1alpha1.ProxmoxTenant
	network v1alpha1.TenantNetwork
	path    string
	usable  *netipx.IPSet
}

func (v *visit) addresses(ctx context.Context) {
	tenants := slices.Clone(v.tenants)
	// Of two that overlap, the older keeps its addresses.
	slices.SortStableFunc(tenants, func(a, b *v1alpha1.ProxmoxTenant) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	var elders []span
	for _, t := range tenants {
		for i, network := range t.Spec.Networks {
			if len(network.Addresses) == 0 {
				continue // It has only DHCP.
			}
			s := span{tenant: t, network: network, path: entry("networks", i)}
			err := tenant.CheckAddresses(network)
			if err == nil {
				s.usable, _, err = ipam.Usable(network.Addressing)
			}
			if err != nil {
				v.relay(checkIPAM, tenantNamed(t.Name), fmt.Errorf("network %s: %w", network.Name, err))
				continue
			}
			v.clashes(s, elders)
			elders = append(elders, s)
		}
	}
	v.pools(ctx, elders)
}

// clashes finds addresses that something else on the same wire has, or will be given.
func (v *visit) clashes(s span, elders []span) {
	taken := map[string]*netipx.IPSet{}
	single := func(owner string, address netip.Addr) {
		var one netipx.IPSetBuilder
		if address.IsValid() {
			one.Add(address)
		}
		taken[owner], _ = one.IPSet()
	}
	controlPlane, _ := netip.ParseAddr(v.site.Spec.ControlPlaneAddress)
	single("the control planes", controlPlane)
	for _, host := range v.online {
		if bridge, _ := v.bridges.On(host, s.network.Bridge); s.network.VLAN == 0 {
			prefix, _ := netip.ParsePrefix(bridge.CIDR)
			single("host "+host, prefix.Addr())
		}
	}
	for _, elder := range elders {
		if elder.network.Bridge == s.network.Bridge && elder.network.VLAN == s.network.VLAN {
			taken[fmt.Sprintf("network %s of tenant %s", elder.network.Name, elder.tenant.Name)] = elder.usable
		}
	}

	var left netipx.IPSetBuilder
	left.AddSet(s.usable)
	var owners []string
	for _, owner := range slices.Sorted(maps.Keys(taken)) {
		if s.usable.Overlaps(taken[owner]) {
			owners = append(owners, owner)
			left.RemoveSet(taken[owner])
		}
	}
	if owners == nil {
		return
	}
	o, same := tenantNamed(s.tenant.Name), provided(s.path+"/name", s.network.Name)
	fix := []Step{note("Set ADDRESSES to a free range in the same subnet."), v.patch(o, same, set(s.path+"/addresses", []string{textVariable("ADDRESSES")}))}
	if rest, _ := left.IPSet(); len(rest.Ranges()) > 0 {
		var ranges []string
		for _, r := range rest.Ranges() {
			ranges = append(ranges, r.String())
		}
		fix = []Step{v.patch(o, same, set(s.path+"/addresses", ranges))}
	}
	v.add(checkIPAM, Failure, o.String(), fmt.Sprintf("network %s: its addresses include those of %s", s.network.Name, strings.Join(owners, ", ")), fix...)
}

// pools reads what the IPAM controller has counted, and what it says of the pools that the operator made.
func (v *visit) pools(ctx context.Context, spans []span) {
	var pools v1alpha1.AddressPoolList
	if err := v.API.List(ctx, &pools); err != nil {
		v.cannot(checkIPAM, v.String(), err)
		return
	}
	for i := range pools.Items {
		pool := &pools.Items[i]
		j := slices.IndexFunc(spans, func(s span) bool { return s.tenant.Name == pool.Namespace && s.network.Name == pool.Name })
		switch {
		case !slices.ContainsFunc(v.tenants, func(t *v1alpha1.ProxmoxTenant) bool { return t.Name == pool.Namespace }):
		case j >= 0 && pool.Status.Used > 0 && pool.Status.Free == 0 && current(pool) && slices.Equal(pool.Spec.Addresses, spans[j].network.Addresses):
			s, o := spans[j], tenantNamed(pool.Namespace)
			v.add(checkIPAM, Warning, o.String(), fmt.Sprintf("network %s: all its %d addresses are in use, so no machine can be added or replaced", pool.Name, pool.Status.Used),
				note("Set ADDRESSES to a free range in the same subnet."),
				v.patch(o, provided(s.path+"/name", pool.Name), set(s.path+"/addresses/-", textVariable("ADDRESSES"))))
		case j < 0 && condition.BlockedAsIs(pool):
			o := object{"AddressPool", pool.Name}
			fix := v.kubectl("edit", "--namespace", pool.Namespace, o.resource())
			if len(pool.OwnerReferences) > 0 {
				fix = note("Moorage writes this pool. Change the addresses in %s %s.", pool.OwnerReferences[0].Kind, pool.OwnerReferences[0].Name)
			}
			v.add(checkIPAM, Failure, fmt.Sprintf("AddressPool %s/%s", pool.Namespace, pool.Name), condition.Of(pool).Message, fix)
		}
	}
}

package machine

import (
	"cmp"
	"fmt"
	"strings"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/ipam"
)

// nic is one of a machine's NICs, with the grant's defaults filled in.
type nic struct {
	guest.Link
	network v1alpha1.TenantNetwork
	leases  []lease
}

// A claim's name is its NIC's and one of these, so they can never change.
const (
	secondFamilySuffix = "-ipv6"
	extraSuffix        = "-extra%d"
)

func (p *pass) requestedNICs() []v1alpha1.NIC {
	if len(p.machine.Spec.NICs) == 0 {
		return make([]v1alpha1.NIC, 1)
	}
	return p.machine.Spec.NICs
}

func (p *pass) claimName(index int) string { return fmt.Sprintf("%s-net%d", p.machine.Name, index) }

// planNICs resolves the NICs against the grant. Their leases have no address yet.
func (p *pass) planNICs() ([]nic, error) {
	var nics []nic
	for i, requested := range p.requestedNICs() {
		n, err := p.planNIC(requested)
		if err == nil {
			n.leases, err = planLeases(p.claimName(i), requested, n.network)
		}
		if err != nil {
			return nil, fmt.Errorf("net%d: %w", i, err)
		}
		nics = append(nics, n)
	}
	return nics, nil
}

func (p *pass) planNIC(requested v1alpha1.NIC) (nic, error) {
	network, err := p.grant.Network(requested.Network)
	if err != nil {
		return nic{}, err
	}
	if requested.UsesDHCP() && !network.DHCP {
		return nic{}, condition.Blocked("NotGranted", "network %s does not allow DHCP; use its pool, or ask the operator to set dhcp on it", network.Name)
	}
	if len(network.Addresses) == 0 && requested.IPv4 == "" && requested.IPv6 == "" {
		return nic{}, invalid("network %s has no pool, so the NIC would get no address; set its ipv4 to DHCP, or to None", network.Name)
	}
	requested.MTU = cmp.Or(requested.MTU, network.MTU)
	requested.Firewall = requested.Firewall || network.AddressFilter
	n := nic{network: network, Link: guest.Link{NIC: requested, Bridge: network.Bridge, VLAN: network.VLAN}}
	for _, name := range requested.Trunks {
		trunk, err := p.grant.Network(name)
		if err != nil {
			return nic{}, err
		}
		if trunk.Bridge != network.Bridge || trunk.VLAN == 0 {
			return nic{}, invalid("trunk %s is not a VLAN on the bridge of network %s; give it a NIC of its own", name, network.Name)
		}
		n.TrunkVLANs = append(n.TrunkVLANs, trunk.VLAN)
	}
	return n, nil
}

// planLeases names the claims of a NIC, those that bring a default route first.
func planLeases(claim string, requested v1alpha1.NIC, network v1alpha1.TenantNetwork) ([]lease, error) {
	var v4, v6 *lease
	first := &lease{claim: claim, pool: cmp.Or(requested.AddressPoolRef, ipam.PoolRef(network.Name))}
	switch {
	case len(network.Addresses) == 0:
	case strings.Contains(network.Addresses[0], ":"):
		first.pool = cmp.Or(requested.IPv6PoolRef, first.pool)
		v6 = first
	case network.IPv6 != nil:
		v4, v6 = first, &lease{claim: claim + secondFamilySuffix, pool: cmp.Or(requested.IPv6PoolRef, ipam.PoolRef(network.IPv6Pool()))}
	default:
		v4 = first
	}
	if requested.IPv6PoolRef.Name != "" {
		requested.IPv6 = cmp.Or(requested.IPv6, v1alpha1.AddressFromPool)
	}
	var leases []lease
	for _, family := range []struct {
		name   string
		source v1alpha1.AddressSource
		lease  *lease
	}{{"IPv4", requested.IPv4, v4}, {"IPv6", requested.IPv6, v6}} {
		switch {
		case family.lease != nil && mayUsePool(family.source):
			family.lease.routed = !requested.NoDefaultRoute
			leases = append(leases, *family.lease)
		case family.source == v1alpha1.AddressFromPool:
			return nil, condition.Blocked("NotGranted", "network %s has no %s addresses; leave that family out, or ask the operator for some", network.Name, family.name)
		}
	}
	for i, extra := range requested.ExtraPoolRefs {
		leases = append(leases, lease{claim: claim + fmt.Sprintf(extraSuffix, i), pool: extra})
	}
	return leases, nil
}

func mayUsePool(source v1alpha1.AddressSource) bool {
	return source == "" || source == v1alpha1.AddressFromPool
}

package adopt

import (
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/ipam"
	"moorage.dev/moorage/internal/machine"
	"moorage.dev/moorage/internal/proxmox"
)

const maxNICs = 32

// lease is an address that a VM has.
type lease struct {
	addr netip.Addr
	// old is the claim that holds it in the old provider's pool. A fixed address has none.
	old *ipamv1.IPAddressClaim
	// nic is the index that its claim's name suggests, or -1.
	nic int

	pool  *v1alpha1.AddressPool
	claim *ipamv1.IPAddressClaim
}

// oldLeases returns the addresses that the old provider gave a VM.
func (p *clusterPlanner) oldLeases(a *arrival) ([]*lease, error) {
	var leases []*lease
	for i := range p.addresses.claims {
		claim := &p.addresses.claims[i]
		if ipam.IsAddressPool(claim.Spec.PoolRef) || !ownedBy(claim, a.old) && (a.machine.UID == "" || !ownedBy(claim, a.machine)) {
			continue
		}
		address := named(p.addresses.addresses, claim.Namespace, claim.Status.AddressRef.Name)
		if address == nil {
			return nil, fmt.Errorf("its IPAddressClaim %s has no address", claim.Name)
		}
		l := &lease{addr: addrOf(address), old: claim, nic: -1}
		device, _, _ := strings.Cut(strings.TrimPrefix(claim.Name, a.old.GetName()+"-net"), "-")
		if index, err := strconv.Atoi(device); err == nil {
			l.nic = index
		}
		leases = append(leases, l)
	}
	// CAPPX's fixed addresses are in Proxmox's own cloud-init settings.
	for _, key := range []string{"ip", "ip6"} {
		prefix, err := netip.ParsePrefix(proxmox.ParseProperties(a.config["ipconfig0"])[key])
		if err == nil && a.config["cicustom"] != "" && !slices.ContainsFunc(leases, func(l *lease) bool { return l.addr == prefix.Addr() }) {
			leases = append(leases, &lease{addr: prefix.Addr()})
		}
	}
	// capmox tags a VM with its addresses. One that is missed here would be given out again.
	for _, tag := range proxmox.Text(a.config["tags"]).List() {
		addr, err := netip.ParseAddr(tag[strings.LastIndex(tag, "_")+1:])
		if err == nil && strings.HasPrefix(tag, "ip_net") && !slices.ContainsFunc(leases, func(l *lease) bool { return l.addr == addr }) {
			return nil, fmt.Errorf("VM %d has the tag %s, and the old ProxmoxMachine owns no IPAddressClaim of that address; restore the claim's owner reference, or remove the tag if it is wrong", a.vm.ID, tag)
		}
	}
	return leases, nil
}

// findLeases gives the machine the VM's NICs, each on a granted network, and pairs its addresses with the claims
// that the machine controller will look for.
func (p *clusterPlanner) findLeases(a *arrival) error {
	left, err := p.oldLeases(a)
	if err != nil {
		return err
	}
	var byNIC [][]*lease
	for i := range maxNICs {
		if a.config["net"+strconv.Itoa(i)] == "" {
			continue
		}
		nic, leases, err := p.describeNIC(a, i, left)
		if err != nil {
			return err
		}
		left = slices.DeleteFunc(left, func(l *lease) bool { return l.pool != nil })
		a.machine.Spec.NICs, byNIC = append(a.machine.Spec.NICs, nic), append(byNIC, leases)
	}
	if len(left) > 0 {
		return fmt.Errorf("no network of tenant %s has the address %s on the bridge and VLAN of VM %d; add it to one", p.grant.Tenant.Name, left[0].addr, a.vm.ID)
	}
	if len(byNIC) == 0 {
		return fmt.Errorf("VM %d has no NIC", a.vm.ID)
	}
	claims, err := machine.Claims(a.machine, p.grant, p.cluster.Name)
	if err != nil {
		return err
	}
	for i, leases := range byNIC {
		for j, l := range leases {
			l.claim = claims[i][j]
			if err := p.checkLease(a, l); err != nil {
				return err
			}
		}
	}
	a.leases = slices.Concat(byNIC...)
	return nil
}

// describeNIC returns a NIC's leases in the order IPv4, IPv6, others.
func (p *clusterPlanner) describeNIC(a *arrival, index int, candidates []*lease) (v1alpha1.NIC, []*lease, error) {
	properties := proxmox.ParseProperties(a.config["net"+strconv.Itoa(index)])
	vlan := numberOr(properties["tag"], 0)
	networks := slices.DeleteFunc(slices.Clone(p.grant.Tenant.Spec.Networks), func(n v1alpha1.TenantNetwork) bool {
		return n.Bridge != properties["bridge"] || n.VLAN != vlan
	})
	if len(networks) == 0 {
		return v1alpha1.NIC{}, nil, fmt.Errorf("net%d of VM %d is on bridge %s, VLAN %d, where tenant %s has no network; add one", index, a.vm.ID, properties["bridge"], vlan, p.grant.Tenant.Name)
	}
	nic := v1alpha1.NIC{IPv4: v1alpha1.NoAddress, IPv6: v1alpha1.NoAddress}
	for _, tag := range proxmox.Text(properties["trunks"]).List() {
		i := slices.IndexFunc(p.grant.Tenant.Spec.Networks, func(n v1alpha1.TenantNetwork) bool {
			return n.Bridge == properties["bridge"] && strconv.Itoa(int(n.VLAN)) == tag
		})
		if i < 0 {
			return nic, nil, fmt.Errorf("net%d of VM %d is a trunk of VLAN %s, where tenant %s has no network; add one", index, a.vm.ID, tag, p.grant.Tenant.Name)
		}
		nic.Trunks = append(nic.Trunks, p.grant.Tenant.Spec.Networks[i].Name)
	}
	if slices.ContainsFunc(networks, func(n v1alpha1.TenantNetwork) bool { return n.AddressFilter }) {
		p.warn("the address filter will hold VM %d to the addresses of its claims, if net%d has firewall=1; any other address that it uses is cut off", a.vm.ID, index)
	}
	var first, extras []*lease
	// The NIC is on the network of its IPv4 address.
	candidates = slices.Clone(candidates)
	slices.SortStableFunc(candidates, func(a, b *lease) int { return a.addr.BitLen() - b.addr.BitLen() })
	for _, l := range candidates {
		i := slices.IndexFunc(networks, func(n v1alpha1.TenantNetwork) bool { return p.poolWith(n, l.addr) != nil })
		if i < 0 || l.nic >= 0 && l.nic != index {
			continue
		}
		l.pool = p.poolWith(networks[i], l.addr)
		source := &nic.IPv4
		if l.addr.Is6() {
			source = &nic.IPv6
		}
		if *source == v1alpha1.NoAddress && (nic.Network == "" || nic.Network == networks[i].Name) {
			*source, nic.Network, first = v1alpha1.AddressFromPool, networks[i].Name, append(first, l)
		} else {
			extras = append(extras, l)
			nic.ExtraPoolRefs = append(nic.ExtraPoolRefs, ipam.PoolRef(l.pool.Name))
		}
	}
	if nic.Network == "" {
		network := networks[max(slices.IndexFunc(networks, func(n v1alpha1.TenantNetwork) bool { return n.DHCP }), 0)]
		if nic.Network = network.Name; network.DHCP {
			nic.IPv4 = v1alpha1.AddressFromDHCP
		}
	}
	return nic, append(first, extras...), nil
}

// poolWith returns the one of a network's pools that may give out an address, or nil.
func (p *clusterPlanner) poolWith(network v1alpha1.TenantNetwork, addr netip.Addr) *v1alpha1.AddressPool {
	for _, name := range []string{network.Name, network.IPv6Pool()} {
		if pool := named(p.addresses.pools, p.cluster.Namespace, name); pool != nil && holds(pool, addr) {
			return pool
		}
	}
	return nil
}

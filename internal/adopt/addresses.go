package adopt

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/ipam"
	"moorage.dev/moorage/internal/machine"
	"moorage.dev/moorage/internal/proxmox"
)

const maxNICs = 32

// addressBook is every claim and address of the management cluster.
type addressBook struct {
	claims    []ipamv1.IPAddressClaim
	addresses []ipamv1.IPAddress
	pools     []v1alpha1.AddressPool
}

func readAddresses(ctx context.Context, c client.Reader) (addressBook, error) {
	var claims ipamv1.IPAddressClaimList
	var addresses ipamv1.IPAddressList
	var pools v1alpha1.AddressPoolList
	for _, list := range []client.ObjectList{&claims, &addresses, &pools} {
		if err := c.List(ctx, list); err != nil {
			return addressBook{}, err
		}
	}
	return addressBook{claims.Items, addresses.Items, pools.Items}, nil
}

func named[T any, P interface {
	*T
	client.Object
}](items []T, namespace, name string) P {
	for i := range items {
		if item := P(&items[i]); item.GetName() == name && item.GetNamespace() == namespace {
			return item
		}
	}
	return nil
}

func isOwn(pool ipamv1.IPPoolReference) bool { return pool.APIGroup == v1alpha1.GroupVersion.Group }

func addrOf(address *ipamv1.IPAddress) netip.Addr {
	addr, _ := netip.ParseAddr(address.Spec.Address) // Cluster API's webhook has checked it.
	return addr
}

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
		if isOwn(claim.Spec.PoolRef) || !ownedBy(claim, a.old) && (a.machine.UID == "" || !ownedBy(claim, a.machine)) {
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
			nic.ExtraPoolRefs = append(nic.ExtraPoolRefs, ipamv1.IPPoolReference{APIGroup: v1alpha1.GroupVersion.Group, Kind: "AddressPool", Name: l.pool.Name})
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

func holds(pool *v1alpha1.AddressPool, addr netip.Addr) bool {
	usable, _, err := ipam.Usable(pool.Spec.Addressing)
	return err == nil && usable.Contains(addr)
}

func (p *clusterPlanner) checkLease(a *arrival, l *lease) error {
	if claim := named(p.addresses.claims, l.claim.Namespace, l.claim.Name); claim != nil && (a.machine.UID == "" || !ownedBy(claim, a.machine)) {
		return fmt.Errorf("IPAddressClaim %s is in the way; delete it if nothing uses its address", claim.Name)
	}
	if err := p.addresses.unrivalled(l); err != nil {
		return err
	}
	if sharer := p.sharer(l); sharer != nil && p.drawsFrom(l.pool) {
		p.refuse("network "+l.pool.Name, fmt.Errorf("%s %s also serves IPAddressClaim %s/%s from these addresses, so two pools would give them out; take that address out of the network, or make the machine templates again with the old pool as each NIC's addressPoolRef",
			sharer.Spec.PoolRef.Kind, sharer.Spec.PoolRef.Name, sharer.Namespace, sharer.Name))
	}
	return nil
}

// unrivalled refuses an address that Moorage has given to something else on the same segment.
func (b addressBook) unrivalled(l *lease) error {
	for i := range b.addresses {
		address := &b.addresses[i]
		pool := named(b.pools, address.Namespace, address.Spec.PoolRef.Name)
		mine, same := client.ObjectKeyFromObject(address) == client.ObjectKeyFromObject(l.claim), addrOf(address) == l.addr
		if mine && !same {
			return fmt.Errorf("IPAddress %s is %s, and the VM has %s; delete it and its claim", address.Name, address.Spec.Address, l.addr)
		}
		if same && !mine && isOwn(address.Spec.PoolRef) && pool != nil && pool.Spec.Segment == l.pool.Spec.Segment {
			return fmt.Errorf("its address %s has been given to IPAddressClaim %s/%s as well; delete what made that claim", l.addr, address.Namespace, address.Spec.ClaimRef.Name)
		}
	}
	return nil
}

// sharer returns a claim that is not of this cluster's machines, and has one of the new pool's addresses from a lease's old pool.
func (p *clusterPlanner) sharer(l *lease) *ipamv1.IPAddressClaim {
	for i := range p.addresses.claims {
		claim := &p.addresses.claims[i]
		local := claim.Namespace == p.cluster.Namespace
		samePool := l.old != nil && claim.Spec.PoolRef == l.old.Spec.PoolRef && (local || strings.HasPrefix(claim.Spec.PoolRef.Kind, "Global"))
		ofCluster := local && (claim.Spec.ClusterName == p.cluster.Name || claim.Labels[clusterv1.ClusterNameLabel] == p.cluster.Name)
		ofMachine := slices.ContainsFunc(claim.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.Kind == machineKind })
		if !samePool || ofCluster && ofMachine {
			continue
		}
		if address := named(p.addresses.addresses, claim.Namespace, claim.Status.AddressRef.Name); address != nil && holds(l.pool, addrOf(address)) {
			return claim
		}
	}
	return nil
}

// drawsFrom reports whether the cluster's next machines would claim addresses of a pool.
func (p *clusterPlanner) drawsFrom(pool *v1alpha1.AddressPool) bool {
	return slices.ContainsFunc(p.templates, func(template *v1alpha1.ProxmoxMachineTemplate) bool {
		claims, _ := machine.Claims(&v1alpha1.ProxmoxMachine{Spec: v1alpha1.ProxmoxMachineSpec{MachineConfig: template.Spec.Template.Spec}}, p.grant, p.cluster.Name) // One outside the grant claims nothing.
		return slices.ContainsFunc(slices.Concat(claims...), func(claim *ipamv1.IPAddressClaim) bool {
			return isOwn(claim.Spec.PoolRef) && claim.Spec.PoolRef.Name == pool.Name
		})
	})
}

// planLease holds an address in both pools until the VM is gone. The pause keeps the new claim from being served another.
func (p *clusterPlanner) planLease(a *arrival, l *lease) {
	owners := func() []metav1.OwnerReference {
		return []metav1.OwnerReference{*metav1.NewControllerRef(a.machine, v1alpha1.GroupVersion.WithKind(machineKind))}
	}
	if named(p.addresses.addresses, l.claim.Namespace, l.claim.Name) == nil {
		p.step(func(ctx context.Context) error {
			l.claim.OwnerReferences = owners()
			if err := p.management.Create(ctx, l.claim); client.IgnoreAlreadyExists(err) != nil {
				return err
			}
			return p.reserve(ctx, l)
		}, "reserve %s in AddressPool %s", l.addr, l.pool.Name)
	}
	if l.old != nil && ownedBy(l.old, a.old) {
		p.step(func(ctx context.Context) error {
			return edit(ctx, p.management, l.old, func() error { l.old.OwnerReferences = owners(); return nil })
		}, "give the old IPAddressClaim %s to the new machine", l.old.Name)
	}
}

func (p *clusterPlanner) reserve(ctx context.Context, l *lease) error {
	address := &ipamv1.IPAddress{
		ObjectMeta: metav1.ObjectMeta{Namespace: l.claim.Namespace, Name: l.claim.Name},
		Spec: ipamv1.IPAddressSpec{
			ClaimRef: ipamv1.IPAddressClaimReference{Name: l.claim.Name}, PoolRef: l.claim.Spec.PoolRef,
			Address: l.addr.String(), Prefix: new(l.pool.Spec.Prefix), Gateway: l.pool.Spec.Gateway,
		},
	}
	if err := p.management.Create(ctx, address); err != nil {
		return err
	}
	// The pool may have served another cluster since the plan was made.
	now, err := readAddresses(ctx, p.management)
	if err != nil {
		return err
	}
	return now.unrivalled(l)
}

package adopt

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/ipam"
	"moorage.dev/moorage/internal/machine"
)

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

func addrOf(address *ipamv1.IPAddress) netip.Addr {
	addr, _ := netip.ParseAddr(address.Spec.Address) // Cluster API's webhook has checked it.
	return addr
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
		if same && !mine && ipam.IsAddressPool(address.Spec.PoolRef) && pool != nil && pool.Spec.Segment == l.pool.Spec.Segment {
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
			return ipam.IsAddressPool(claim.Spec.PoolRef) && claim.Spec.PoolRef.Name == pool.Name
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

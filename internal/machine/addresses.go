package machine

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/ipam"
	"moorage.dev/moorage/internal/tenant"
)

// machineLabel holds the id of a claim's machine. Unlike an owner reference, it survives a restore.
const machineLabel = "moorage.dev/machine-id"

// lease is one address of a NIC: its claim, and then what was allocated. The gateway may be zero.
type lease struct {
	claim string
	pool  ipamv1.IPPoolReference
	// routed asks for a default route through the gateway.
	routed  bool
	address netip.Prefix
	gateway netip.Addr
}

// claimAddresses returns nil once every lease has its address.
func (p *pass) claimAddresses(ctx context.Context, nics []nic) error {
	for _, n := range nics {
		for _, l := range n.leases {
			if err := p.ensureClaim(ctx, l); err != nil {
				return err
			}
		}
	}
	return p.readLeases(ctx, nics)
}

func (p *pass) ensureClaim(ctx context.Context, l lease) error {
	claim := &ipamv1.IPAddressClaim{}
	switch err := p.Client.Get(ctx, p.key(l.claim), claim); {
	case apierrors.IsNotFound(err):
	case err != nil || claim.Labels[machineLabel] != p.machine.Spec.ID:
		return err
	// While no VM can have the address, a claim that was deleted, or names a pool since corrected, is made afresh.
	case !p.mayHaveVM() && (claim.Spec.PoolRef != l.pool || !claim.DeletionTimestamp.IsZero()):
		return cmp.Or[error](p.releaseClaim(ctx, claim), waitingFor(l.claim))
	default:
		return nil
	}
	var cluster string
	if p.cluster != nil {
		cluster = p.cluster.Name
	}
	claim = l.newClaim(p.machine, cluster)
	if err := controllerutil.SetControllerReference(p.machine, claim, p.Client.Scheme()); err != nil {
		return err
	}
	return p.createClaim(ctx, claim)
}

func (l lease) newClaim(machine *v1alpha1.ProxmoxMachine, cluster string) *ipamv1.IPAddressClaim {
	claim := &ipamv1.IPAddressClaim{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: machine.Namespace, Name: l.claim,
			Labels: map[string]string{machineLabel: machine.Spec.ID}, Finalizers: []string{v1alpha1.AddressInUseFinalizer},
		},
		Spec: ipamv1.IPAddressClaimSpec{ClusterName: cluster, PoolRef: l.pool},
	}
	if cluster != "" {
		claim.Labels[clusterv1.ClusterNameLabel] = cluster
	}
	return claim
}

// Claims returns the IPAddressClaims that a machine would make, without an owner: by NIC, and then IPv4, IPv6 and extras.
func Claims(machine *v1alpha1.ProxmoxMachine, grant *tenant.Grant, cluster string) ([][]*ipamv1.IPAddressClaim, error) {
	nics, err := (&pass{machine: machine, grant: grant}).planNICs()
	claims := make([][]*ipamv1.IPAddressClaim, len(nics))
	for i, n := range nics {
		for _, l := range n.leases {
			claims[i] = append(claims[i], l.newClaim(machine, cluster))
		}
	}
	return claims, err
}

func waitingFor(claim string) error { return ipam.Awaited(claim).Polled() }

// readLeases fills in every lease, and publishes the addresses in status.
func (p *pass) readLeases(ctx context.Context, nics []nic) error {
	addresses := []clusterv1.MachineAddress{{Type: clusterv1.MachineHostName, Address: p.machine.Name}}
	for i, n := range nics {
		var own []clusterv1.MachineAddress
		for j := range n.leases {
			if err := p.readLease(ctx, &n.leases[j]); err != nil {
				return fmt.Errorf("net%d: %w", i, err)
			}
			own = append(own, clusterv1.MachineAddress{Type: clusterv1.MachineInternalIP, Address: n.leases[j].address.Addr().String()})
		}
		at := len(addresses)
		if i == p.machine.Spec.NodeNIC() {
			at = 1
		}
		addresses = slices.Insert(addresses, at, own...)
	}
	p.machine.Status.Addresses = addresses
	return nil
}

// recallLeases rebuilds the addresses of a restored machine from its claims, whatever has become of the grant.
func (p *pass) recallLeases(ctx context.Context) error {
	var nics []nic
	for i, requested := range p.requestedNICs() {
		first := p.claimName(i)
		names := []string{first, first + secondFamilySuffix}
		for extra := range requested.ExtraPoolRefs {
			names = append(names, first+fmt.Sprintf(extraSuffix, extra))
		}
		var n nic
		for _, name := range names {
			err := p.Client.Get(ctx, p.key(name), &ipamv1.IPAddressClaim{})
			if certain := name == first && mayUsePool(requested.IPv4) && mayUsePool(requested.IPv6); certain || !apierrors.IsNotFound(err) {
				n.leases = append(n.leases, lease{claim: name})
			}
		}
		nics = append(nics, n)
	}
	return p.readLeases(ctx, nics)
}

func (p *pass) readLease(ctx context.Context, l *lease) error {
	claim := &ipamv1.IPAddressClaim{}
	if err := p.Client.Get(ctx, p.key(l.claim), claim); err != nil {
		return cmp.Or(client.IgnoreNotFound(err), waitingFor(l.claim))
	}
	if claim.Labels[machineLabel] != p.machine.Spec.ID {
		return condition.Blocked("NameTaken", "IPAddressClaim %s is not this machine's; delete it if nothing uses its address", l.claim).Polled()
	}
	if claim.Status.AddressRef.Name == "" {
		if err := ipam.Refusal(claim); err != nil {
			return err
		}
		if metav1.IsControlledBy(claim, p.machine) {
			return ipam.Awaited(l.claim) // Its answer wakes the machine, so a thousand that wait cost nothing.
		}
		return waitingFor(l.claim)
	}
	address := &ipamv1.IPAddress{}
	if err := p.Client.Get(ctx, p.key(claim.Status.AddressRef.Name), address); err != nil {
		return cmp.Or(client.IgnoreNotFound(err), waitingFor(l.claim))
	}
	if err := p.holdAddress(ctx, claim, address); err != nil {
		return err
	}
	return l.parse(address)
}

func (l *lease) parse(address *ipamv1.IPAddress) (err error) {
	spec := address.Spec
	if spec.Prefix != nil {
		l.address, err = netip.ParsePrefix(fmt.Sprintf("%s/%d", spec.Address, *spec.Prefix))
	}
	if err == nil && spec.Gateway != "" {
		l.gateway, err = netip.ParseAddr(spec.Gateway)
	}
	if err != nil || !l.address.IsValid() {
		return condition.Blocked("NoAddress", "IPAddress %s has no valid address, prefix and gateway; correct its pool", address.Name).Polled()
	}
	return nil
}

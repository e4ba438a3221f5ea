package machine

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// machineLabel holds the id of a claim's machine. Unlike an owner reference, it survives a restore.
const machineLabel = "moorage.dev/machine-id"

// nic is one of a machine's NICs, with the grant's defaults filled in.
type nic struct {
	network v1alpha1.TenantNetwork
	mtu     int32
	pool    ipamv1.IPPoolReference
	lease
}

// lease is an allocated address. The gateway may be zero.
type lease struct {
	address netip.Prefix
	gateway netip.Addr
}

func (p *pass) requestedNICs() []v1alpha1.NIC {
	if len(p.machine.Spec.NICs) == 0 {
		return make([]v1alpha1.NIC, 1)
	}
	return p.machine.Spec.NICs
}

func (p *pass) claimKey(index int) client.ObjectKey {
	return client.ObjectKey{Namespace: p.machine.Namespace, Name: fmt.Sprintf("%s-net%d", p.machine.Name, index)}
}

// claimAddresses returns the NICs once each has its address.
func (p *pass) claimAddresses(ctx context.Context) ([]nic, error) {
	var nics []nic
	for _, requested := range p.requestedNICs() {
		network, err := p.grant.Network(requested.Network)
		if err != nil {
			return nil, err
		}
		own := ipamv1.IPPoolReference{APIGroup: v1alpha1.GroupVersion.Group, Kind: "AddressPool", Name: network.Name}
		nics = append(nics, nic{network: network, mtu: cmp.Or(requested.MTU, network.MTU), pool: cmp.Or(requested.AddressPoolRef, own)})
	}
	for i, n := range nics {
		if err := p.ensureClaim(ctx, i, n.pool); err != nil {
			return nil, err
		}
	}
	leases, err := p.readLeases(ctx)
	for i := range leases {
		nics[i].lease = leases[i]
	}
	return nics, err
}

func (p *pass) ensureClaim(ctx context.Context, index int, pool ipamv1.IPPoolReference) error {
	key := p.claimKey(index)
	if err := p.Client.Get(ctx, key, &ipamv1.IPAddressClaim{}); !apierrors.IsNotFound(err) {
		return err
	}
	claim := &ipamv1.IPAddressClaim{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: key.Namespace, Name: key.Name,
			Labels: map[string]string{machineLabel: p.machine.Spec.ID},
		},
		Spec: ipamv1.IPAddressClaimSpec{PoolRef: pool},
	}
	if p.cluster != nil {
		claim.Labels[clusterv1.ClusterNameLabel], claim.Spec.ClusterName = p.cluster.Name, p.cluster.Name
	}
	if err := controllerutil.SetControllerReference(p.machine, claim, p.Client.Scheme()); err != nil {
		return err
	}
	return client.IgnoreAlreadyExists(p.Client.Create(ctx, claim))
}

// readLeases returns the address of every NIC, and publishes them in status.
func (p *pass) readLeases(ctx context.Context) ([]lease, error) {
	var leases []lease
	addresses := []clusterv1.MachineAddress{{Type: clusterv1.MachineHostName, Address: p.machine.Name}}
	for i := range p.requestedNICs() {
		l, err := p.readLease(ctx, p.claimKey(i))
		if err != nil {
			return nil, fmt.Errorf("net%d: %w", i, err)
		}
		leases = append(leases, l)
		addresses = append(addresses, clusterv1.MachineAddress{Type: clusterv1.MachineInternalIP, Address: l.address.Addr().String()})
	}
	p.machine.Status.Addresses = addresses
	return leases, nil
}

func (p *pass) readLease(ctx context.Context, key client.ObjectKey) (lease, error) {
	waiting := condition.Waiting("WaitingForAddress", "waiting for an address for IPAddressClaim %s", key.Name).Polled()
	claim := &ipamv1.IPAddressClaim{}
	if err := p.Client.Get(ctx, key, claim); err != nil {
		return lease{}, cmp.Or[error](client.IgnoreNotFound(err), waiting)
	}
	if claim.Labels[machineLabel] != p.machine.Spec.ID {
		return lease{}, condition.Blocked("NameTaken", "IPAddressClaim %s is not this machine's; delete it if nothing uses its address", key.Name).Polled()
	}
	if claim.Status.AddressRef.Name == "" {
		if ready := meta.FindStatusCondition(claim.Status.Conditions, v1alpha1.ReadyCondition); ready != nil && ready.Status == metav1.ConditionFalse {
			return lease{}, condition.Blocked("NoAddress", "%s", cmp.Or(ready.Message, ready.Reason))
		}
		return lease{}, waiting
	}
	address := &ipamv1.IPAddress{}
	if err := p.Client.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: claim.Status.AddressRef.Name}, address); err != nil {
		return lease{}, cmp.Or[error](client.IgnoreNotFound(err), waiting)
	}
	return parseLease(address)
}

func parseLease(address *ipamv1.IPAddress) (l lease, err error) {
	spec := address.Spec
	if spec.Prefix != nil {
		l.address, err = netip.ParsePrefix(fmt.Sprintf("%s/%d", spec.Address, *spec.Prefix))
	}
	if err == nil && spec.Gateway != "" {
		l.gateway, err = netip.ParseAddr(spec.Gateway)
	}
	if err != nil || !l.address.IsValid() {
		return l, condition.Blocked("NoAddress", "IPAddress %s has no valid address, prefix and gateway; correct its pool", address.Name).Polled()
	}
	return l, nil
}

// releaseAddresses deletes the claims, whose IPAM provider then frees the addresses. The VM must be gone.
func (p *pass) releaseAddresses(ctx context.Context) error {
	var claims ipamv1.IPAddressClaimList
	if err := p.APIReader.List(ctx, &claims, client.InNamespace(p.machine.Namespace), client.MatchingLabels{machineLabel: p.machine.Spec.ID}); err != nil {
		return err
	}
	for i := range claims.Items {
		if err := p.Client.Delete(ctx, &claims.Items[i]); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

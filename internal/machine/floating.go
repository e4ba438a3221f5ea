package machine

import (
	"cmp"
	"context"
	"net/netip"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/ipam"
)

// floatsOn reports whether the address of a claim with these labels may move to a machine.
func floatsOn(claim map[string]string, m *v1alpha1.ProxmoxMachine) bool {
	if vpc := claim[v1alpha1.GatewayLabel]; vpc != "" {
		return m.Labels[v1alpha1.GatewayLabel] == vpc
	}
	_, balanced := claim[v1alpha1.LoadBalancerLabel]
	cluster := claim[clusterv1.ClusterNameLabel]
	return balanced && cluster != "" && m.Labels[clusterv1.ClusterNameLabel] == cluster
}

// floating returns the addresses that may move to the machine on a network: those of its cluster's load balancers and
// API, or of its VPC's gateways. None counts that the grant does not have.
func (p *pass) floating(ctx context.Context, network v1alpha1.TenantNetwork, infra *v1alpha1.ProxmoxCluster) ([]netip.Addr, error) {
	var candidates []string
	if _, controls := p.machine.Labels[clusterv1.MachineControlPlaneLabel]; controls && p.machine.Spec.Standalone == nil {
		// Going on without it would take the API's address out of the filter.
		if infra == nil {
			return nil, condition.Waiting("WaitingForCluster", "the filter stays as it is until the machine's Cluster and ProxmoxCluster can be read")
		}
		candidates = append(candidates, infra.Spec.ControlPlaneEndpoint.Host)
	}
	var claims ipamv1.IPAddressClaimList
	if err := p.Client.List(ctx, &claims, client.InNamespace(p.machine.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	for i := range claims.Items {
		claim := &claims.Items[i]
		onNetwork := claim.Spec.PoolRef.Name == network.Name || claim.Spec.PoolRef.Name == network.LoadBalancerPool()
		if !onNetwork || !floatsOn(claim.Labels, p.machine) || claim.Status.AddressRef.Name == "" || !claim.DeletionTimestamp.IsZero() {
			continue
		}
		address := &ipamv1.IPAddress{}
		if err := p.Client.Get(ctx, p.key(claim.Status.AddressRef.Name), address); err != nil {
			return nil, cmp.Or(client.IgnoreNotFound(err), waitingFor(claim.Name))
		}
		candidates = append(candidates, address.Spec.Address)
	}
	granted, err := ipam.ParseRanges(slices.Concat(network.Addresses, network.LoadBalancerAddresses))
	if err != nil {
		return nil, err
	}
	var addresses []netip.Addr
	for _, text := range candidates {
		if address, err := netip.ParseAddr(text); err == nil && granted.Contains(address) {
			addresses = append(addresses, address)
		}
	}
	return addresses, nil
}

// withFloating returns nics with the addresses that the machine may hold for its cluster or VPC, for withNote. An
// address that cannot be looked up is left out, which matters only if the guest outlives every record of it.
func (p *pass) withFloating(ctx context.Context, nics []nic) []nic {
	var floating []netip.Addr
	if p.cluster != nil && metav1.HasLabel(p.machine.ObjectMeta, clusterv1.MachineControlPlaneLabel) {
		endpoint, _ := netip.ParseAddr(p.cluster.Spec.ControlPlaneEndpoint.Host) // A name lies in no subnet.
		floating = append(floating, endpoint)
	}
	var claims ipamv1.IPAddressClaimList
	if vpc := p.machine.Labels[v1alpha1.GatewayLabel]; vpc != "" {
		_ = p.Client.List(ctx, &claims, client.InNamespace(p.machine.Namespace), client.MatchingLabels{v1alpha1.GatewayLabel: vpc})
	}
	for _, claim := range claims.Items {
		address := &ipamv1.IPAddress{}
		if !metav1.HasLabel(claim.ObjectMeta, v1alpha1.LoadBalancerLabel) && p.Client.Get(ctx, p.key(claim.Name), address) == nil {
			egress, _ := netip.ParseAddr(address.Spec.Address)
			floating = append(floating, egress)
		}
	}
	nics = slices.Clone(nics)
	for _, address := range floating {
		for i, n := range nics {
			if j := slices.IndexFunc(n.leases, func(l lease) bool { return l.address.Contains(address) }); j >= 0 {
				nics[i].leases = append(slices.Clip(n.leases), lease{pool: n.leases[j].pool, address: netip.PrefixFrom(address, n.leases[j].address.Bits())})
			}
		}
	}
	return nics
}

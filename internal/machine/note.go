package machine

import (
	"context"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/stamp"
)

// withNote returns config with the machine's cluster and addresses in its description. Proxmox has them nowhere else
// but inside the seed, and a restore must find them.
func (p *pass) withNote(config *v1alpha1.MachineConfig, nics []nic) *v1alpha1.MachineConfig {
	var note stamp.Note
	if p.cluster != nil {
		note.Cluster = p.cluster.Name
	}
	for i, n := range nics {
		for _, l := range n.leases {
			if l.pool.APIGroup == v1alpha1.GroupVersion.Group && l.pool.Kind == addressPoolKind {
				note.Leases = append(note.Leases, stamp.Lease{NIC: "net" + strconv.Itoa(i), Pool: l.pool.Name, Address: l.address})
			}
		}
	}
	noted := *config
	noted.Description = strings.TrimLeft(config.Description+"\n\n"+note.String(), "\n")
	return &noted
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

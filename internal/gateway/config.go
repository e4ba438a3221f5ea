package gateway

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/netip"
	"slices"

	"go4.org/netipx"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/gateway/protocol"
)

// publish gives each gateway that has its addresses a Config.
func (p *pass) publish(ctx context.Context, ca authority) error {
	forbidden, err := p.forbidden(ctx)
	if err != nil {
		return err
	}
	configs := map[string]protocol.Config{}
	for _, m := range p.members {
		config := protocol.Config{Name: m.machine.Name, Retiring: m.outdated || m.deleting(), PeerKey: ca.peerKey(p.key()), Forbidden: forbidden}
		if err := p.addLinks(ctx, m, &config); err != nil {
			if condition.From(err).Poll {
				return err
			}
			continue
		}
		for _, peer := range p.members {
			if peer != m {
				config.Peers = append(config.Peers, addressesOf(peer.machine)...)
			}
		}
		config.Routes = routes(p.vpc.Spec.Routes, config.Subnets)
		if config.Balancers, err = p.balancers(ctx, m); err != nil {
			return err
		}
		text, err := json.Marshal(config)
		if err != nil {
			return err
		}
		config.Version = fmt.Sprintf("%.8x", sha256.Sum256(text))
		configs[ca.token(client.ObjectKeyFromObject(m.machine))] = config
	}
	p.roster.publish(p.key(), configs)
	for _, m := range p.members {
		m.contact = p.roster.contact(p.key(), m.machine.Name)
	}
	return nil
}

func (p *pass) addLinks(ctx context.Context, m *member, config *protocol.Config) error {
	egress, err := p.egressAddress(ctx, m.uplink())
	if err != nil {
		return err
	}
	config.Uplink = protocol.Link{Own: addressIn(m.machine, egress), Floating: egress}
	if !config.Uplink.Own.IsValid() {
		return waitingForAddress(m.uplink())
	}
	for _, n := range p.networks {
		if own := addressIn(m.machine, n.Router()); own.IsValid() && m.on(n.Name) {
			config.Subnets = append(config.Subnets, protocol.Link{Own: own, Floating: n.Router()})
		}
	}
	return nil
}

func addressesOf(machine *v1alpha1.ProxmoxMachine) (addresses []netip.Addr) {
	for _, given := range machine.Status.Addresses {
		if address, err := netip.ParseAddr(given.Address); err == nil && address.Is4() {
			addresses = append(addresses, address)
		}
	}
	return addresses
}

// addressIn returns the zero address if the machine has none in the subnet.
func addressIn(machine *v1alpha1.ProxmoxMachine, subnet netip.Prefix) netip.Addr {
	for _, address := range addressesOf(machine) {
		if subnet.Contains(address) {
			return address
		}
	}
	return netip.Addr{}
}

// routes keeps those whose next hop may be a guest on one of the subnets, and of several to one place the first.
func routes(wanted []appsv1.Route, subnets []protocol.Link) (routes []protocol.Route) {
	for _, route := range wanted {
		to, _ := netip.ParsePrefix(route.CIDR) // The schema checks both, and a zero value is left out below.
		via, _ := netip.ParseAddr(route.NextHopIP)
		reaches := func(l protocol.Link) bool {
			return l.Floating.Contains(via) && via != l.Own && l.Floating.Addr().Less(via) && via != netipx.PrefixLastIP(l.Floating)
		}
		repeats := func(r protocol.Route) bool { return r.To == to.Masked() }
		if to.Addr().Is4() && slices.ContainsFunc(subnets, reaches) && !slices.ContainsFunc(routes, repeats) {
			routes = append(routes, protocol.Route{To: to.Masked(), Via: via})
		}
	}
	return routes
}

// balancers takes the nodes' addresses from their machines, never from what a cluster says.
func (p *pass) balancers(ctx context.Context, m *member) (balancers []protocol.Balancer, _ error) {
	for i := range p.claims {
		claim := &p.claims[i]
		var b protocol.Balancer
		if !isBalancer(claim) || !claim.DeletionTimestamp.IsZero() || claim.Spec.PoolRef.Name != (v1alpha1.TenantNetwork{Name: m.uplink()}).LoadBalancerPool() ||
			json.Unmarshal([]byte(claim.Annotations[ForwardingAnnotation]), &b.Forwarding) != nil {
			continue
		}
		address, err := AddressOf(ctx, p.Client, claim)
		if err != nil {
			if condition.From(err).Poll {
				return nil, err
			}
			continue
		}
		b.Address, b.Nodes = address.Addr(), p.nodes(claim.Spec.ClusterName, m)
		balancers = append(balancers, b)
	}
	return balancers, nil
}

func (p *pass) nodes(cluster string, m *member) (nodes []netip.Addr) {
	for i := range p.machines {
		machine := &p.machines[i]
		if machine.Labels[clusterv1.ClusterNameLabel] != cluster || machine.Spec.ProviderID == "" || !machine.DeletionTimestamp.IsZero() {
			continue
		}
		for _, n := range p.networks {
			if address := addressIn(machine, n.Router()); address.IsValid() && NodeNetwork(machine) == n.Name && m.on(n.Name) {
				nodes = append(nodes, address)
			}
		}
	}
	slices.SortFunc(nodes, netip.Addr.Compare)
	return slices.Compact(nodes)
}

// NodeNetwork names the network that has the Node's own address. It is empty for the tenant's default.
func NodeNetwork(machine *v1alpha1.ProxmoxMachine) string {
	if len(machine.Spec.NICs) == 0 {
		return ""
	}
	return machine.Spec.NICs[machine.Spec.NodeNIC()].Network
}

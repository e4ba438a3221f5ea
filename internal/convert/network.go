package convert

import (
	"cmp"
	"slices"

	"go.yaml.in/yaml/v3"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/document"
)

// attachment is what a NIC asks for. Of each family the first pool counts, and the others give further addresses.
type attachment struct {
	from         field
	bridge, vlan *yaml.Node
	pools        []*addressing
	dhcp4, dhcp6 bool
}

// network is one of a tenant's.
type network struct {
	name          string
	bridge, vlan  *yaml.Node
	first, second *addressing
	dhcp          bool
	// singleStack has the NICs that must not get the second family, should another NIC add it.
	singleStack []*yaml.Node
}

// attach grants what a NIC needs, and returns the NIC.
func (t *tenant) attach(request attachment, entries ...entry) *yaml.Node {
	var ipv4, ipv6 *addressing
	var extras []*yaml.Node
	var further []*addressing
	for _, pool := range request.pools {
		switch {
		case pool == nil:
		case !pool.ipv6 && ipv4 == nil:
			ipv4 = pool
		case pool.ipv6 && ipv6 == nil:
			ipv6 = pool
		default:
			further = append(further, pool)
		}
	}
	n := t.network(request, cmp.Or(ipv4, ipv6))
	n.dhcp = n.dhcp || request.dhcp4 || request.dhcp6 || n.first == nil
	if ipv4 != nil && ipv6 != nil {
		if n.second = cmp.Or(n.second, ipv6); n.second != ipv6 {
			request.from.note("network %s has the IPv6 addresses of %s already, and this NIC gets one of those", n.name, n.second.name)
		}
		n.second.granted = cmp.Or(n.second.granted, n)
	}
	for _, pool := range further {
		extras = append(extras, mapping(
			entry{"apiGroup", text(v1alpha1.GroupVersion.Group)}, entry{"kind", text("AddressPool")}, entry{"name", text(t.network(request, pool).name)}))
	}
	var metric *yaml.Node
	if n.first != nil && n.first.gateway != nil {
		metric = borrow(n.first.metric)
	}
	if ipv4 != nil && ipv6 != nil && ipv6.gateway != nil && ipv6.metric != nil && ipv6.metric.Value != valueOf(metric) {
		request.from.note("the metric of the IPv6 gateway is left out: a NIC has one metric for both families")
	}
	name := text(n.name)
	name.Line = request.from.line
	nic := mapping(append([]entry{
		{"network", name},
		{"ipv4", cmp.Or(when(request.dhcp4, text(string(v1alpha1.AddressFromDHCP))), when(n.first == nil, text(string(v1alpha1.NoAddress))))},
		{"ipv6", when(request.dhcp6, text(string(v1alpha1.AddressFromDHCP)))},
		{"metric", metric}, {"extraPoolRefs", sequence(extras...)},
	}, entries...)...)
	if ipv6 == nil && document.Child(nic, "ipv6") == nil {
		n.singleStack = append(n.singleStack, nic)
	}
	return nic
}

// network returns the one with these addresses, which may be none, on a NIC's bridge and VLAN.
func (t *tenant) network(request attachment, first *addressing) *network {
	for _, n := range t.networks {
		if n.first == first && n.bridge.Value == request.bridge.Value && valueOf(n.vlan) == valueOf(request.vlan) {
			return n
		}
	}
	n := &network{bridge: request.bridge, vlan: request.vlan, first: first}
	name := request.bridge.Value + "-" + valueOf(request.vlan)
	if first != nil {
		if name = first.name; first.granted != nil {
			request.from.note("network %s has the same addresses on another bridge or VLAN, or for another tenant; give each a range of its own", first.granted.name)
		}
		first.granted = cmp.Or(first.granted, n)
	}
	n.name = unique(label(name, "network"), func(name string) bool {
		return slices.ContainsFunc(t.networks, func(other *network) bool { return other.name == name })
	})
	t.networks = append(t.networks, n)
	return n
}

func (n *network) node() *yaml.Node {
	for _, nic := range n.singleStack {
		if n.second != nil {
			setChild(nic, "ipv6", text(string(v1alpha1.NoAddress)))
		}
	}
	return mapping(slices.Concat(
		[]entry{{"name", text(n.name)}, {"bridge", clone(n.bridge)}, {"vlan", clone(n.vlan)}}, n.first.entries(),
		[]entry{{"ipv6", mapping(n.second.entries()...)}, {"dhcp", when(n.dhcp, boolean(true))}},
	)...)
}

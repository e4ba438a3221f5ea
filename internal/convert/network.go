package convert

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"go4.org/netipx"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/document"
)

const (
	ipamGroup  = "ipam.cluster.x-k8s.io"
	globalPool = "GlobalInClusterIPPool"
)

// addressing is one of the old providers' sets of addresses.
type addressing struct {
	name                               string
	source                             field
	ipv6                               bool
	addresses, prefix, gateway, metric *yaml.Node
	// granted is the first network that has these addresses.
	granted *network
}

func readAddressing(name string, f field) *addressing {
	return &addressing{name: name, source: f, addresses: f.get("addresses").texts(), prefix: f.get("prefix").number(), gateway: f.get("gateway").text()}
}

func (a *addressing) entries() []entry {
	if a == nil {
		return nil
	}
	return []entry{{"addresses", clone(a.addresses)}, {"prefix", clone(a.prefix)}, {"gateway", clone(a.gateway)}}
}

// pool follows a reference to one of the in-cluster IPAM provider's pools, whose addresses become a network's.
func (m *machine) pool(ref field, ipv6 bool) *addressing {
	if !ref.set() {
		return nil
	}
	ref.get("apiGroup")
	kind, name, namespace := valueOf(ref.get("kind").text()), valueOf(ref.get("name").text()), m.object.namespace()
	if kind == globalPool {
		namespace = ""
	}
	o := m.find(ipamGroup, kind, namespace, name)
	if o == nil {
		if !hasVariable(kind) && !strings.HasSuffix(kind, "InClusterIPPool") {
			ref.note("left out: Moorage would give out these addresses itself; to go on drawing from this pool, name it in the NIC's addressPoolRef")
		}
		a := m.tenant.unknown(name, ref, kind+" "+name)
		a.ipv6 = ipv6
		return a
	}
	if m.pools[o] == nil {
		m.pools[o] = readPool(o, ipv6)
	}
	return m.pools[o]
}

func readPool(o *object, ipv6 bool) *addressing {
	o.omitted = true
	o.top().note("its addresses are now a network of the ProxmoxTenant, and nothing else may draw from this pool; to go on sharing it, keep it, and name it in each NIC's addressPoolRef")
	spec := o.strict().get("spec")
	a := readAddressing(o.name, spec)
	if a.ipv6 = ipv6; a.addresses != nil && len(a.addresses.Content) > 0 {
		a.ipv6 = ipv6 || strings.Contains(a.addresses.Content[0].Value, ":")
	}
	annotations := o.top().peek("metadata", "annotations")
	a.metric = numeral(cmp.Or(annotations.peek("ipam.capmox.cluster.x-k8s.io/gateway-metric").value(), annotations.peek("metric").value()))
	spec.get("allocateReservedIPAddresses").drop("a subnet's first and last address are never given out")
	if excluded := spec.get("excludedAddresses"); excluded.texts() != nil {
		if a.addresses = without(a.addresses, excluded.texts()); a.addresses == nil {
			excluded.fail("these must be taken out of the addresses, which needs both lists written out, and must leave some")
		}
	}
	return a
}

// without returns nil unless both lists can be read.
func without(addresses, excluded *yaml.Node) *yaml.Node {
	var builder netipx.IPSetBuilder
	for i, list := range []*yaml.Node{addresses, excluded} {
		if list == nil || list.Kind != yaml.SequenceNode {
			return nil
		}
		for _, item := range list.Content {
			r := parseRange(item.Value)
			switch {
			case !r.IsValid():
				return nil
			case i == 0:
				builder.AddRange(r)
			default:
				builder.RemoveRange(r)
			}
		}
	}
	set, _ := builder.IPSet() // Every range is valid.
	var items []*yaml.Node
	for _, r := range set.Ranges() {
		items = append(items, text(r.String()))
	}
	return sequence(items...)
}

func parseRange(text string) netipx.IPRange {
	if prefix, err := netip.ParsePrefix(text); err == nil {
		return netipx.RangeOfPrefix(prefix)
	}
	if !strings.Contains(text, "-") {
		text += "-" + text
	}
	r, _ := netipx.ParseIPRange(text) // The caller checks the range.
	return r
}

// unknown stands for addresses that are not in the input, with variables for the user to fill in.
func (t *tenant) unknown(name string, from field, what string) *addressing {
	if t.unknowns[name] == nil {
		variable := strings.ToUpper(strings.ReplaceAll(label(t.c.variables.unmask(name), "pool"), "-", "_"))
		from.note("%s is not in the input; add it, or fill in ${%s_ADDRESSES}, ${%[2]s_PREFIX} and any gateway in the ProxmoxTenant", what, variable)
		t.unknowns[name] = &addressing{
			name: name, source: from,
			addresses: text(t.c.variables.mask("${" + variable + "_ADDRESSES}")), prefix: text(t.c.variables.mask("${" + variable + "_PREFIX}")),
		}
	}
	return t.unknowns[name]
}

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

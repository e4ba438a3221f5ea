package convert

import (
	"cmp"
	"net/netip"
	"strings"

	"go.yaml.in/yaml/v3"
	"go4.org/netipx"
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

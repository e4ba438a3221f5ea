package convert

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// device is one of capmox's NICs, in either version.
type device struct {
	field
	name  string
	pools []*addressing
	// defaultIPv4 and defaultIPv6 give it an address from the cluster's pools.
	defaultIPv4, defaultIPv6 bool
}

func (m *machine) capmoxNetwork(network field) []entry {
	var devices []device
	z := m.zone(network.get("zone"))
	if m.object.version() == "v1alpha1" {
		devices = m.devicesV1alpha1(network)
	} else {
		devices = m.devicesV1alpha2(network)
	}
	// net10 comes after net9.
	slices.SortStableFunc(devices, func(a, b device) int {
		return cmp.Or(cmp.Compare(len(a.name), len(b.name)), cmp.Compare(a.name, b.name))
	})
	var nics, vrfs []*yaml.Node
	for i, d := range devices {
		nics = append(nics, m.capmoxNIC(d, z, i))
	}
	for _, vrf := range network.get("vrfs").items() {
		vrfs = append(vrfs, capmoxVRF(vrf, devices))
	}
	return []entry{{"nics", network.at(sequence(nics...))}, {"vrfs", network.peek("vrfs").at(sequence(vrfs...))}, {"dnsServers", borrow(z.dnsServers)}}
}

func (m *machine) zone(name field) *zone {
	if m.cluster == nil {
		return &zone{ipv4: m.tenant.unknown(cmp.Or(m.object.owner, "nodes"), m.object.top(), "its ProxmoxCluster")}
	}
	z := m.cluster.zones[valueOf(name.text())]
	if z == nil && name.value() != "default" {
		name.note("ProxmoxCluster %s has no such zone, so the cluster's own addresses are used", m.cluster.object.name)
	}
	return cmp.Or(z, m.cluster.zones[""], &zone{})
}

func (m *machine) devicesV1alpha1(network field) []device {
	read := func(f field, name string) device {
		ipv4, ipv6 := m.pool(f.get("ipv4PoolRef"), false), m.pool(f.get("ipv6PoolRef"), true)
		return device{field: f, name: name, pools: []*addressing{ipv4, ipv6}, defaultIPv4: name == "net0" && ipv4 == nil, defaultIPv6: name == "net0" && ipv6 == nil}
	}
	devices := []device{read(network.get("default"), "net0")}
	for _, f := range network.get("additionalDevices").items() {
		devices = append(devices, read(f, valueOf(f.get("name").text())))
	}
	return devices
}

func (m *machine) devicesV1alpha2(network field) []device {
	var devices []device
	for _, f := range network.get("networkDevices").items() {
		d := device{field: f, name: cmp.Or(valueOf(f.get("name").text()), "net0"), defaultIPv4: f.get("defaultIPv4").on(), defaultIPv6: f.get("defaultIPv6").on()}
		for _, ref := range f.get("ipPoolRef").items() {
			d.pools = append(d.pools, m.pool(ref, false))
		}
		devices = append(devices, d)
	}
	if devices == nil {
		devices = []device{{field: network.peek("networkDevices"), name: "net0"}}
		devices[0].node = nil
	}
	first := &devices[max(slices.IndexFunc(devices, func(d device) bool { return d.name == "net0" }), 0)]
	first.defaultIPv4 = first.defaultIPv4 || !slices.ContainsFunc(devices, func(d device) bool { return d.defaultIPv4 })
	first.defaultIPv6 = first.defaultIPv6 || !slices.ContainsFunc(devices, func(d device) bool { return d.defaultIPv6 })
	return devices
}

func (m *machine) capmoxNIC(d device, z *zone, index int) *yaml.Node {
	request := attachment{from: d.field, bridge: d.get("bridge").text(), vlan: d.get("vlan").positive()}
	if request.bridge == nil {
		d.peek("bridge").note("a VM no longer keeps its template's NIC; vmbr0 is assumed, so correct the ProxmoxTenant if that is wrong")
		request.bridge = text(defaultBridge)
	}
	if d.defaultIPv4 {
		request.pools = append(request.pools, z.ipv4)
	}
	if d.defaultIPv6 {
		request.pools = append(request.pools, z.ipv6)
	}
	request.pools = append(request.pools, d.pools...)
	size, inGuest := mtu(d.get("mtu")), d.get("linkMtu")
	if size == nil {
		size = mtu(inGuest)
	} else if inGuest.value() != size.Value {
		inGuest.drop("a NIC has one MTU, on the host and in the guest")
	}
	return m.tenant.attach(request, append(routing(d.field),
		entry{"model", d.get("model").text()}, entry{"mtu", size}, entry{"queues", d.get("queues").positive()},
		entry{"dnsServers", d.get("dnsServers").texts()}, entry{"nodeIP", when(d.defaultIPv4 && index > 0, boolean(true))},
	)...)
}

func routing(f field) []entry {
	var routes, rules []*yaml.Node
	for _, route := range f.get("routes").items() {
		ipv6 := route.get("is6").on() || strings.Contains(route.peek("via").value(), ":")
		routes = append(routes, mapping(
			entry{"to", subnet(route.get("to"), ipv6)}, entry{"via", route.get("via").text()},
			entry{"metric", route.get("metric").positive()}, entry{"table", route.get("table").positive()},
		))
	}
	for _, rule := range f.get("routingPolicy").items() {
		ipv6 := rule.get("is6").on() || strings.Contains(rule.peek("to").value()+rule.peek("from").value(), ":")
		rules = append(rules, mapping(
			entry{"to", subnet(rule.get("to"), ipv6)}, entry{"from", subnet(rule.get("from"), ipv6)},
			entry{"table", rule.get("table").positive()}, entry{"priority", rule.get("priority").positive()},
		))
	}
	return []entry{{"routes", f.peek("routes").at(sequence(routes...))}, {"routingPolicy", f.peek("routingPolicy").at(sequence(rules...))}}
}

// subnet writes netplan's words and single addresses as CIDRs.
func subnet(f field, ipv6 bool) *yaml.Node {
	node := f.text()
	everywhere := f.value() == "default" || f.value() == "all"
	switch {
	case node == nil || f.variable() || strings.Contains(node.Value, "/"):
		return node
	case everywhere && ipv6:
		return f.at(text("::/0"))
	case everywhere:
		return f.at(text("0.0.0.0/0"))
	case strings.Contains(node.Value, ":"):
		return suffixed(node, "/128")
	}
	return suffixed(node, "/32")
}

func capmoxVRF(f field, devices []device) *yaml.Node {
	var indexes []*yaml.Node
	for _, name := range f.get("interfaces").items() {
		i := slices.IndexFunc(devices, func(d device) bool { return d.name == name.value() })
		if i < 0 {
			name.fail("the machine has no NIC of this name")
		}
		indexes = append(indexes, name.at(number(int64(i))))
	}
	return mapping(append(routing(f), entry{"name", f.get("name").text()}, entry{"table", f.get("table").number()}, entry{"nics", sequence(indexes...)})...)
}

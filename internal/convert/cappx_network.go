package convert

import (
	"cmp"
	"math"
	"net/netip"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

func (m *machine) cappxNIC(device, network field) *yaml.Node {
	device.get("macAddr").drop("each machine gets a MAC address of its own")
	device.get("linkDown").drop("a NIC is always up")
	either := func(key, other string, read func(field) *yaml.Node) *yaml.Node {
		node, second := read(device.get(key)), read(network.get(other))
		if node != nil && second != nil && node.Value != second.Value {
			network.peek(other).drop("hardware.networkDevice." + key + " says otherwise")
		}
		return cmp.Or(node, second)
	}
	config := network.get("ipConfig")
	request := attachment{from: device, bridge: cmp.Or(either("bridge", "bridge", field.text), text(defaultBridge)), vlan: either("tag", "vlanTag", field.positive)}
	request.dhcp4, request.dhcp6 = config.peek("ip").value() == "dhcp", config.peek("ip6").value() == "dhcp"
	request.pools = []*addressing{
		m.pool(config.get("IPv4FromPoolRef"), false), m.pool(config.get("IPv6FromPoolRef"), true),
		m.static(config.get("ip"), config.get("gateway"), false), m.static(config.get("ip6"), config.get("gateway6"), true),
	}
	request.dhcp4 = request.dhcp4 || cmp.Or(request.pools...) == nil && !config.peek("ip6").set()

	var trunks []*yaml.Node
	for _, vlan := range device.get("trunks").items() {
		trunk := m.tenant.network(attachment{from: vlan, bridge: request.bridge, vlan: vlan.number()}, nil)
		trunk.dhcp = true
		trunks = append(trunks, vlan.at(text(trunk.name)))
	}
	return m.tenant.attach(request,
		entry{"model", either("model", "model", field.text)}, entry{"mtu", mtu(device.get("mtu"))}, entry{"queues", device.get("queues").positive()},
		entry{"firewall", cmp.Or(device.get("firewall").flag(), boolean(true))}, entry{"rateMBps", rate(device.get("rate"))}, entry{"trunks", sequence(trunks...)},
	)
}

// static makes a network of one address.
func (m *machine) static(ip, gateway field, ipv6 bool) *addressing {
	value := valueOf(ip.text())
	address, length, _ := strings.Cut(value, "/")
	switch _, err := netip.ParsePrefix(value); {
	case value == "" || value == "dhcp":
	case value == "auto":
		ip.drop("Moorage does not set up SLAAC; use DHCP or a pool")
	case err == nil || hasVariable(value) && numeral(length) != nil:
		return &addressing{name: m.object.name, source: ip, ipv6: ipv6, addresses: sequence(text(address)), prefix: numeral(length), gateway: gateway.text()}
	case hasVariable(value):
		ip.fail("an address and its prefix length are now two fields; write ${ADDRESS}/${PREFIX}")
	default:
		ip.fail("must be dhcp, or an address with its prefix length")
	}
	gateway.drop("it belongs to a fixed address")
	return nil
}

func rate(f field) *yaml.Node {
	node := f.text()
	if node == nil || f.variable() {
		return f.at(text(valueOf(node)))
	}
	value, err := strconv.ParseFloat(node.Value, 32)
	if err != nil || !(value >= 0 && value < math.MaxInt32) {
		f.fail("must be a number of megabytes a second, in quotes")
		return nil
	}
	if value != math.Ceil(value) {
		f.note("rounded up to whole megabytes a second")
	}
	return when(value > 0, f.at(number(int64(math.Ceil(value)))))
}

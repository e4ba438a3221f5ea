package nocloud

import (
	"fmt"
	"slices"
	"strings"
)

// unit is a file in systemd's syntax. Its values are addresses, numbers and names that have been checked.
type unit struct{ strings.Builder }

func (u *unit) section(name string) { u.WriteString("[" + name + "]\n") }

// set leaves out a zero value.
func set[T comparable](u *unit, key string, value T) {
	var zero T
	if value != zero {
		fmt.Fprintf(&u.Builder, "%s=%v\n", key, value)
	}
}

// networkdFiles says the same as the netplan document, by path, for a guest that has only systemd-networkd.
func (c networkConfig) networkdFiles() map[string]string {
	const prefix = "/etc/systemd/network/00-"
	files := map[string]string{}
	for name, eth := range c.Ethernets {
		files[prefix+name+".network"] = eth.networkd(c.vrfOf(name))
	}
	for name, v := range c.VRFs {
		var device, network unit
		device.section("NetDev")
		set(&device, "Name", name)
		set(&device, "Kind", "vrf")
		device.section("VRF")
		set(&device, "Table", v.Table)
		network.section("Match")
		set(&network, "Name", name)
		v.write(&network)
		files[prefix+"vrf-"+name+".netdev"], files[prefix+"vrf-"+name+".network"] = device.String(), network.String()
	}
	return files
}

func (c networkConfig) vrfOf(nic string) string {
	for name, v := range c.VRFs {
		if slices.Contains(v.Interfaces, nic) {
			return name
		}
	}
	return ""
}

func (e ethernet) networkd(vrf string) string {
	var u unit
	u.section("Match")
	// A bridge or a VLAN on top of the NIC has its address too, but not as a permanent one.
	set(&u, "PermanentMACAddress", e.Match.MAC)
	u.section("Link")
	set(&u, "MTUBytes", e.MTU)
	u.section("Network")
	set(&u, "DHCP", map[[2]bool]string{{true, true}: "yes", {true, false}: "ipv4", {false, true}: "ipv6"}[[2]bool{e.DHCP4, e.DHCP6}])
	set(&u, "VRF", vrf)
	for _, address := range e.Addresses {
		set(&u, "Address", address)
	}
	for _, server := range e.Nameservers.Addresses {
		set(&u, "DNS", server)
	}
	set(&u, "Domains", strings.Join(e.Nameservers.Search, " "))
	if e.DHCP4 {
		u.section("DHCPv4")
		set(&u, "RouteMetric", e.DHCP4Overrides.Metric)
		if e.DHCP4Overrides.UseRoutes != nil {
			set(&u, "UseRoutes", "no")
			set(&u, "UseGateway", "no")
		}
	}
	if e.DHCP6 {
		u.section("IPv6AcceptRA")
		set(&u, "RouteMetric", e.DHCP6Overrides.Metric)
		if e.DHCP6Overrides.UseRoutes != nil {
			set(&u, "UseGateway", "no")
		}
	}
	e.write(&u)
	return u.String()
}

func (r routing) write(u *unit) {
	for _, route := range r.Routes {
		u.section("Route")
		set(u, "Destination", route.To)
		if route.Via != nil {
			set(u, "Gateway", *route.Via)
		}
		set(u, "GatewayOnLink", route.OnLink)
		set(u, "Scope", route.Scope)
		set(u, "Metric", route.Metric)
		set(u, "Table", route.Table)
	}
	for _, rule := range r.Rules {
		u.section("RoutingPolicyRule")
		set(u, "From", rule.From)
		set(u, "To", rule.To)
		set(u, "Table", rule.Table)
		set(u, "Priority", rule.Priority)
	}
}

package nocloud

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"

	"go.yaml.in/yaml/v3"
)

// NIC is the static configuration of one interface, found by its MAC address.
type NIC struct {
	MAC string
	// MTU is left to the guest when zero.
	MTU int
	// Addresses are host addresses with their prefix length, such as 192.0.2.10/24.
	Addresses []netip.Prefix
	// Gateways has at most one address of each family; each gives a default route.
	Gateways []netip.Addr
}

// The part of netplan's version 2 format that Talos and cloud-init both read.
type (
	networkConfig struct {
		Version   int                 `yaml:"version"`
		Ethernets map[string]ethernet `yaml:"ethernets"`
	}
	ethernet struct {
		Match       match          `yaml:"match"`
		MTU         int            `yaml:"mtu,omitempty"`
		Addresses   []netip.Prefix `yaml:"addresses,omitempty"`
		Routes      []route        `yaml:"routes,omitempty"`
		Nameservers nameservers    `yaml:"nameservers,omitempty"`
	}
	match struct {
		MAC string `yaml:"macaddress"`
	}
	route struct {
		To     netip.Prefix `yaml:"to"`
		Via    netip.Addr   `yaml:"via"`
		Metric int          `yaml:"metric"`
		OnLink bool         `yaml:"on-link,omitempty"`
	}
	nameservers struct {
		Addresses []netip.Addr `yaml:"addresses"`
	}
)

// firstMetric is the metric of the first NIC's default routes. Each NIC has its
// own, because the kernel keeps only one default route per metric.
const firstMetric = 100

func (s Seed) networkConfig() ([]byte, error) {
	if i := slices.IndexFunc(s.DNSServers, unusable); i >= 0 {
		return nil, fmt.Errorf("DNS server %q is not a usable IP address", s.DNSServers[i])
	}
	// Talos concatenates the lists of all NICs, so only the one that leads out has any.
	resolverNIC := max(0, slices.IndexFunc(s.NICs, func(n NIC) bool { return len(n.Gateways) > 0 }))

	config := networkConfig{Version: 2, Ethernets: map[string]ethernet{}}
	owners := map[match]int{}
	for i, nic := range s.NICs {
		eth, err := nic.ethernet(firstMetric + i)
		if err != nil {
			return nil, fmt.Errorf("NIC %d: %w", i, err)
		}
		if first, taken := owners[eth.Match]; taken {
			return nil, fmt.Errorf("NICs %d and %d have the same MAC address %s", first, i, eth.Match.MAC)
		}
		owners[eth.Match] = i
		if i == resolverNIC {
			eth.Nameservers.Addresses = s.DNSServers
		}
		config.Ethernets[fmt.Sprintf("eth%d", i)] = eth
	}
	return yaml.Marshal(config)
}

func (n NIC) ethernet(metric int) (ethernet, error) {
	mac, err := net.ParseMAC(n.MAC)
	if err != nil || len(mac) != 6 {
		return ethernet{}, fmt.Errorf("%q is not a MAC address such as bc:24:11:00:00:01", n.MAC)
	}
	if n.MTU != 0 && (n.MTU < 576 || n.MTU > 65520) {
		return ethernet{}, fmt.Errorf("MTU %d is outside 576 to 65520", n.MTU)
	}
	for _, address := range n.Addresses {
		if !address.IsValid() || unusable(address.Addr()) {
			return ethernet{}, fmt.Errorf("%q is not a usable address with a prefix length", address)
		}
	}
	eth := ethernet{Match: match{MAC: mac.String()}, MTU: n.MTU, Addresses: n.Addresses}
	for _, gateway := range n.Gateways {
		r, err := n.defaultRoute(gateway, metric)
		if err != nil {
			return ethernet{}, fmt.Errorf("gateway %q: %w", gateway, err)
		}
		if slices.ContainsFunc(eth.Routes, func(other route) bool { return other.To == r.To }) {
			return ethernet{}, fmt.Errorf("gateway %q is the second of its family; keep one", gateway)
		}
		eth.Routes = append(eth.Routes, r)
	}
	return eth, nil
}

// defaultRoute spells the destination out: Talos 1.9 cannot parse "default".
func (n NIC) defaultRoute(gateway netip.Addr, metric int) (route, error) {
	if unusable(gateway) {
		return route{}, errors.New("not a usable IP address")
	}
	if !slices.ContainsFunc(n.Addresses, func(p netip.Prefix) bool { return p.Addr().Is4() == gateway.Is4() }) {
		return route{}, errors.New("the NIC has no address of that family; add one or drop the gateway")
	}
	inSubnet := slices.ContainsFunc(n.Addresses, func(p netip.Prefix) bool { return p.Contains(gateway) })
	linkLocal := gateway.Is6() && gateway.IsLinkLocalUnicast()
	return route{To: netip.PrefixFrom(gateway, 0).Masked(), Via: gateway, Metric: metric, OnLink: !inSubnet && !linkLocal}, nil
}

func unusable(a netip.Addr) bool {
	return !a.IsValid() || a.IsUnspecified() || a.IsMulticast() || a.Is4In6() || a.Zone() != ""
}

package nocloud

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
)

// NIC is the configuration of one interface, found by its MAC address.
type NIC struct {
	MAC string
	// MTU is left to the guest when zero.
	MTU int
	// Addresses are host addresses with their prefix length, such as 192.0.2.10/24.
	Addresses []netip.Prefix
	// Gateways has at most one address of each family; each gives a default route.
	Gateways []netip.Addr
	// Metric is that of the default routes. Zero leaves it to the NIC's position.
	Metric       int
	DHCP4, DHCP6 bool
	// NoDHCPRoutes has the guest ignore the routes that DHCP offers.
	NoDHCPRoutes bool
	// DNSServers are asked besides the seed's.
	DNSServers []netip.Addr
	Routing
}

// The part of netplan's version 2 format that Talos and cloud-init both read.
type (
	networkConfig struct {
		Version   int                 `yaml:"version"`
		Ethernets map[string]ethernet `yaml:"ethernets"`
		VRFs      map[string]vrf      `yaml:"vrfs,omitempty"`
	}
	ethernet struct {
		Match          match          `yaml:"match"`
		MTU            int            `yaml:"mtu,omitempty"`
		Addresses      []netip.Prefix `yaml:"addresses,omitempty"`
		DHCP4          bool           `yaml:"dhcp4,omitempty"`
		DHCP6          bool           `yaml:"dhcp6,omitempty"`
		DHCP4Overrides overrides      `yaml:"dhcp4-overrides,omitempty"`
		DHCP6Overrides overrides      `yaml:"dhcp6-overrides,omitempty"`
		routing        `yaml:",inline"`
		Nameservers    nameservers `yaml:"nameservers,omitempty"`
	}
	match struct {
		MAC string `yaml:"macaddress"`
	}
	overrides struct {
		Metric    int   `yaml:"route-metric,omitempty"`
		UseRoutes *bool `yaml:"use-routes,omitempty"`
	}
	nameservers struct {
		Addresses []netip.Addr `yaml:"addresses,omitempty"`
		Search    []string     `yaml:"search,omitempty"`
	}
)

// firstMetric is the metric of the first NIC's default routes. Each NIC has its
// own, because the kernel keeps only one default route per metric.
const firstMetric = 100

func nicName(index int) string { return fmt.Sprintf("eth%d", index) }

func (s Seed) networkConfig() (networkConfig, error) {
	config := networkConfig{Version: 2, Ethernets: map[string]ethernet{}}
	if i := slices.IndexFunc(s.SearchDomains, func(domain string) bool { return !hostnamePattern.MatchString(domain) }); i >= 0 {
		return config, fmt.Errorf("search domain %q is not a DNS name", s.SearchDomains[i])
	}
	// Talos concatenates the lists of all NICs, so only the one that leads out has the seed's.
	resolverNIC := max(0, slices.IndexFunc(s.NICs, NIC.leadsOut))
	owners := map[match]int{}
	for i, nic := range s.NICs {
		eth, err := nic.ethernet(cmp.Or(nic.Metric, firstMetric+i))
		if err != nil {
			return config, fmt.Errorf("NIC %d: %w", i, err)
		}
		if first, taken := owners[eth.Match]; taken {
			return config, fmt.Errorf("NICs %d and %d have the same MAC address %s", first, i, eth.Match.MAC)
		}
		owners[eth.Match] = i
		if i == resolverNIC {
			eth.Nameservers = nameservers{Addresses: s.DNSServers, Search: s.SearchDomains}
		}
		servers := slices.Concat(eth.Nameservers.Addresses, nic.DNSServers)
		if bad := slices.IndexFunc(servers, unusable); bad >= 0 {
			return config, fmt.Errorf("DNS server %q is not a usable IP address", servers[bad])
		}
		eth.Nameservers.Addresses = servers
		config.Ethernets[nicName(i)] = eth
	}
	for _, v := range s.VRFs {
		if err := config.addVRF(v); err != nil {
			return config, fmt.Errorf("VRF %q: %w", v.Name, err)
		}
	}
	return config, nil
}

func (n NIC) leadsOut() bool { return len(n.Gateways) > 0 || (n.DHCP4 || n.DHCP6) && !n.NoDHCPRoutes }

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
	eth := ethernet{Match: match{MAC: mac.String()}, MTU: n.MTU, Addresses: n.Addresses, DHCP4: n.DHCP4, DHCP6: n.DHCP6}
	dhcp := overrides{Metric: metric}
	if n.NoDHCPRoutes {
		dhcp.UseRoutes = new(false)
	}
	if n.DHCP4 {
		eth.DHCP4Overrides = dhcp
	}
	if n.DHCP6 {
		eth.DHCP6Overrides = dhcp
	}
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
	further, err := n.render(0, n.needsOnLink)
	eth.Routes, eth.Rules = append(eth.Routes, further.Routes...), further.Rules
	return eth, err
}

// defaultRoute spells the destination out: Talos 1.9 cannot parse "default".
func (n NIC) defaultRoute(gateway netip.Addr, metric int) (route, error) {
	if unusable(gateway) {
		return route{}, errors.New("not a usable IP address")
	}
	if !slices.ContainsFunc(n.Addresses, func(p netip.Prefix) bool { return p.Addr().Is4() == gateway.Is4() }) {
		return route{}, errors.New("the NIC has no address of that family; add one or drop the gateway")
	}
	return route{To: netip.PrefixFrom(gateway, 0).Masked(), Via: &gateway, Metric: metric, OnLink: n.needsOnLink(gateway)}, nil
}

// needsOnLink reports whether the kernel would not take a router to be a neighbour.
func (n NIC) needsOnLink(router netip.Addr) bool {
	inSubnet := slices.ContainsFunc(n.Addresses, func(p netip.Prefix) bool { return p.Contains(router) })
	linkLocal := router.Is6() && router.IsLinkLocalUnicast()
	return !inSubnet && !linkLocal
}

func unusable(a netip.Addr) bool {
	return !a.IsValid() || a.IsUnspecified() || a.IsMulticast() || a.Is4In6() || a.Zone() != ""
}

package talosguest

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"moorage.dev/moorage/internal/sim"
)

// network is what the seed makes of a guest's identity.
type network struct {
	// hostname has no domain, and addresses are sorted.
	hostname  string
	addresses []netip.Addr
	links     []Link
	resolvers []netip.Addr
}

// Link is what the seed says about one NIC.
type Link struct {
	// NIC is an index into the machine's.
	NIC int
	// MTU is 0 if the seed has none.
	MTU       uint32
	Addresses []netip.Prefix
	Routes    []Route
}

// Route is a static route.
type Route struct {
	To     netip.Prefix
	Via    netip.Addr
	Metric uint32
	OnLink bool
}

type netplan struct {
	Wrapped   *netplan            `yaml:"network"`
	Version   int                 `yaml:"version"`
	Ethernets map[string]ethernet `yaml:"ethernets"`
}

// ethernet's typed fields fail to parse where Talos's parser gives up.
type ethernet struct {
	Match struct {
		MAC string `yaml:"macaddress"`
	} `yaml:"match"`
	MTU         uint32         `yaml:"mtu"`
	Addresses   []netip.Prefix `yaml:"addresses"`
	Gateway4    netip.Addr     `yaml:"gateway4"`
	Gateway6    netip.Addr     `yaml:"gateway6"`
	Nameservers struct {
		Addresses []netip.Addr `yaml:"addresses"`
	} `yaml:"nameservers"`
	Routes []struct {
		To     string     `yaml:"to"`
		Via    netip.Addr `yaml:"via"`
		Metric uint32     `yaml:"metric"`
		OnLink bool       `yaml:"on-link"`
	} `yaml:"routes"`
}

func parseNetwork(metaData, networkConfig []byte, nics []sim.NIC) (*network, error) {
	plan := &netplan{}
	if err := yaml.Unmarshal(networkConfig, plan); err != nil {
		return nil, err
	}
	if plan = cmp.Or(plan.Wrapped, plan); plan.Version != 2 {
		return nil, fmt.Errorf("version %d is not simulated; use version 2", plan.Version)
	}
	var n network
	for _, name := range slices.Sorted(maps.Keys(plan.Ethernets)) {
		eth := plan.Ethernets[name]
		routes, err := eth.routes()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		if nic := eth.find(name, nics); nic >= 0 {
			n.links = append(n.links, Link{NIC: nic, MTU: eth.MTU, Addresses: eth.Addresses, Routes: routes})
			n.resolvers = append(n.resolvers, eth.Nameservers.Addresses...)
			for _, address := range eth.Addresses {
				n.addresses = append(n.addresses, address.Addr())
			}
		}
	}
	if len(n.addresses) == 0 {
		return nil, errors.New("no NIC of this VM gets an address, and DHCP is not simulated")
	}
	slices.SortFunc(n.addresses, netip.Addr.Compare)
	if n.hostname = hostname(metaData, n.addresses[0]); n.hostname == "" || len(n.hostname) > 63 {
		return nil, fmt.Errorf("invalid hostname %q", n.hostname)
	}
	return &n, nil
}

// find returns the index of the entry's NIC, or -1. When the MAC address finds none, Talos tries the entry's name.
func (e ethernet) find(name string, nics []sim.NIC) int {
	if i := slices.IndexFunc(nics, func(nic sim.NIC) bool { return strings.EqualFold(nic.MAC, e.Match.MAC) }); i >= 0 {
		return i
	}
	for i := range nics {
		if name == fmt.Sprintf("eth%d", i) {
			return i
		}
	}
	return -1
}

func (e ethernet) routes() ([]Route, error) {
	const defaultMetric = 1024
	var routes []Route
	for _, gateway := range []netip.Addr{e.Gateway4, e.Gateway6} {
		if gateway.IsValid() {
			routes = append(routes, Route{To: netip.PrefixFrom(gateway, 0).Masked(), Via: gateway.WithZone(""), Metric: defaultMetric})
		}
	}
	for _, route := range e.Routes {
		to, _ := netip.ParsePrefix(route.To)
		if route.To == "default" {
			to = netip.PrefixFrom(route.Via, 0)
		}
		if !to.IsValid() || !route.Via.IsValid() {
			return nil, fmt.Errorf("the route to %q needs a prefix in to and an address in via", route.To)
		}
		routes = append(routes, Route{To: to.Masked(), Via: route.Via.WithZone(""), Metric: cmp.Or(route.Metric, defaultMetric), OnLink: route.OnLink})
	}
	return routes, nil
}

func hostname(metaData []byte, address netip.Addr) string {
	var meta struct {
		Hostname      string `yaml:"hostname"`
		LocalHostname string `yaml:"local-hostname"`
	}
	_ = yaml.Unmarshal(metaData, &meta) // Talos too makes do without it.
	fallback := "talos-" + strings.NewReplacer(".", "-", ":", "").Replace(address.String())
	name, _, _ := strings.Cut(cmp.Or(meta.Hostname, meta.LocalHostname, fallback), ".")
	return strings.ToLower(name)
}

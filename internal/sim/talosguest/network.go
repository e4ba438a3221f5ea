package talosguest

import (
	"cmp"
	"errors"
	"fmt"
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
		To  string     `yaml:"to"`
		Via netip.Addr `yaml:"via"`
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
	for name, eth := range plan.Ethernets {
		for _, route := range eth.Routes {
			if _, err := netip.ParsePrefix(route.To); err != nil && route.To != "default" || !route.Via.IsValid() {
				return nil, fmt.Errorf("the route to %q on %s needs a prefix in to and an address in via", route.To, name)
			}
		}
		if eth.present(name, nics) {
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

// present reports whether the entry finds a NIC. When the MAC address does not, Talos tries the entry's name.
func (e ethernet) present(name string, nics []sim.NIC) bool {
	for i, nic := range nics {
		if strings.EqualFold(nic.MAC, e.Match.MAC) || name == fmt.Sprintf("eth%d", i) {
			return true
		}
	}
	return false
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

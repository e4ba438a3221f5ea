package proxmox

import (
	"context"
	"net/url"
)

// Bridge is a bridge on one host.
type Bridge struct {
	Name      string `json:"iface"`
	Type      string `json:"type"`
	VLANAware Int    `json:"bridge_vlan_aware"`
	CIDR      string `json:"cidr"`
	Gateway   string `json:"gateway"`
	CIDR6     string `json:"cidr6"`
	Gateway6  string `json:"gateway6"`
	// MTU is 0 for the default.
	MTU Int `json:"mtu"`
}

// CarriesVLANs reports whether an untagged NIC here would see every VLAN.
func (b Bridge) CarriesVLANs() bool { return b.VLANAware == 1 || b.Type == "OVSBridge" }

// Bridges lists a host's bridges.
func (c *Client) Bridges(ctx context.Context, host string) ([]Bridge, error) {
	return get[[]Bridge](ctx, c, pathOf("nodes", host, "network"), url.Values{"type": {"any_bridge"}})
}

// DNSServers returns a host's name servers.
func (c *Client) DNSServers(ctx context.Context, host string) ([]string, error) {
	settings, err := get[map[string]Text](ctx, c, pathOf("nodes", host, "dns"), nil)
	var servers []string
	for _, key := range []string{"dns1", "dns2", "dns3"} {
		if server := settings[key]; server != "" {
			servers = append(servers, string(server))
		}
	}
	return servers, err
}

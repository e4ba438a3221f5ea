package proxmox

import (
	"context"
	"net/http"
	"net/url"
)

// Firewall holds options of the datacenter's firewall, or of a VM's. One that is not set is empty.
type Firewall struct {
	Enable    Int  `json:"enable"`
	MACFilter Text `json:"macfilter"`
	// EBTables is the datacenter's switch for the filters on MAC addresses and ARP.
	EBTables Text `json:"ebtables"`
}

// DatacenterFirewall reads the options without which no VM's firewall does anything.
func (c *Client) DatacenterFirewall(ctx context.Context) (Firewall, error) {
	return get[Firewall](ctx, c, pathOf("cluster", "firewall", "options"), nil)
}

// Firewall reads a VM's options.
func (c *Client) Firewall(ctx context.Context, vm VM) (Firewall, error) {
	return get[Firewall](ctx, c, vm.path("firewall", "options"), nil)
}

// SetFirewall changes a VM's options.
func (c *Client) SetFirewall(ctx context.Context, vm VM, options Config) error {
	return c.write(ctx, http.MethodPut, vm.path("firewall", "options"), options.params())
}

// IPSets names a VM's sets of addresses.
func (c *Client) IPSets(ctx context.Context, vm VM) ([]string, error) {
	sets, err := get[[]struct {
		Name string `json:"name"`
	}](ctx, c, vm.path("firewall", "ipset"), nil)
	names := make([]string, len(sets))
	for i, set := range sets {
		names[i] = set.Name
	}
	return names, err
}

// IPSet returns the entries of a set.
func (c *Client) IPSet(ctx context.Context, vm VM, set string) ([]string, error) {
	entries, err := get[[]struct {
		CIDR string `json:"cidr"`
	}](ctx, c, vm.path("firewall", "ipset", set), nil)
	addresses := make([]string, len(entries))
	for i, entry := range entries {
		addresses[i] = entry.CIDR
	}
	return addresses, err
}

// CreateIPSet makes an empty set.
func (c *Client) CreateIPSet(ctx context.Context, vm VM, set string) error {
	return c.write(ctx, http.MethodPost, vm.path("firewall", "ipset"), url.Values{"name": {set}})
}

// DeleteIPSet removes a set with its entries.
func (c *Client) DeleteIPSet(ctx context.Context, vm VM, set string) error {
	return c.write(ctx, http.MethodDelete, vm.path("firewall", "ipset", set), url.Values{"force": {"1"}})
}

// AddToIPSet adds an address.
func (c *Client) AddToIPSet(ctx context.Context, vm VM, set, address string) error {
	return c.write(ctx, http.MethodPost, vm.path("firewall", "ipset", set), url.Values{"cidr": {address}})
}

// RemoveFromIPSet removes an entry.
func (c *Client) RemoveFromIPSet(ctx context.Context, vm VM, set, entry string) error {
	return c.write(ctx, http.MethodDelete, vm.path("firewall", "ipset", set, entry), nil)
}

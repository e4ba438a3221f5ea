package proxmox

import (
	"context"
	"strings"
)

// PCIDevices counts, by host and then by resource mapping, the devices that the token may use.
func (c *Client) PCIDevices(ctx context.Context) (map[string]map[string]int, error) {
	mappings, err := get[[]struct {
		ID      string   `json:"id"`
		Devices []string `json:"map"`
	}](ctx, c, "/cluster/mapping/pci", nil)
	counts := map[string]map[string]int{}
	for _, mapping := range mappings {
		for _, device := range mapping.Devices {
			host := ParseProperties(device)["node"]
			if counts[host] == nil {
				counts[host] = map[string]int{}
			}
			counts[host][mapping.ID]++
		}
	}
	return counts, err
}

// Mappings lists a VM's resource mappings, once for each PCI device.
func (c Config) Mappings() []string {
	var mappings []string
	for key, value := range c {
		if mapping := ParseProperties(value)["mapping"]; strings.HasPrefix(key, "hostpci") && mapping != "" {
			mappings = append(mappings, mapping)
		}
	}
	return mappings
}

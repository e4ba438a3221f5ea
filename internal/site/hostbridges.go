package site

import (
	"slices"

	"moorage.dev/moorage/internal/proxmox"
)

// HostBridges holds the bridges of each host that has been asked.
type HostBridges map[string][]proxmox.Bridge

// On returns a bridge as one host has it.
func (b HostBridges) On(host, name string) (proxmox.Bridge, bool) {
	if i := slices.IndexFunc(b[host], func(bridge proxmox.Bridge) bool { return bridge.Name == name }); i >= 0 {
		return b[host][i], true
	}
	return proxmox.Bridge{}, false
}

// Named returns a bridge as each of hosts has it, and the hosts that lack it.
func (b HostBridges) Named(name string, hosts []string) (found []proxmox.Bridge, without []string) {
	for _, host := range hosts {
		if bridge, ok := b.On(host, name); ok {
			found = append(found, bridge)
		} else {
			without = append(without, host)
		}
	}
	return found, without
}

// Names lists the bridges that any of hosts has.
func (b HostBridges) Names(hosts []string) (names []string) {
	for _, host := range hosts {
		for _, bridge := range b[host] {
			names = append(names, bridge.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

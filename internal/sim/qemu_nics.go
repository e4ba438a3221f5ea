package sim

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
)

func newMAC() string {
	return fmt.Sprintf("%s:%02X:%02X:%02X", macPrefix, rand.N(256), rand.N(256), rand.N(256))
}

// renewMACs gives each of a VM's NICs a new address.
func renewMACs(config values) {
	for _, key := range slots(config, "net") {
		nic := nicFormat.parse(config[key])
		nic["macaddr"] = newMAC()
		config[key] = nicFormat.print(nic)
	}
}

// withMAC prints a NIC, giving it a new address unless it has one.
func withMAC(nic values) string {
	if !nic.has("macaddr") {
		nic["macaddr"] = newMAC()
	}
	return nicFormat.print(nic)
}

// requireBridges needs SDN.Use on each VLAN of each NIC, or on the whole bridge for an untagged one.
func (c *call) requireBridges(config values) error {
	for _, key := range slots(config, "net") {
		nic := nicFormat.parse(config[key])
		if !nic.has("bridge") {
			continue
		}
		vlans := append(nic.list("tag"), nic.list("trunks")...)
		if len(vlans) == 0 {
			vlans = []string{""}
		}
		for _, vlan := range vlans {
			if err := c.require(cleanPath(c.sdn.bridgePath(nic["bridge"])+"/"+vlan), "SDN.Use"); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkNIC is what fails when a NIC is plugged in: the config accepts any bridge.
func (h *host) checkNIC(key, value string) error {
	nic := nicFormat.parse(value)
	if !nic.has("bridge") {
		return nil
	}
	i := slices.IndexFunc(h.Bridges, func(b Bridge) bool { return b.Name == nic["bridge"] })
	if i < 0 {
		return failf("bridge '%s' does not exist", nic["bridge"])
	}
	// An MTU of 1 means the bridge's own.
	switch mtu, most := nic.integerOr("mtu", 1), cmp.Or(h.Bridges[i].MTU, defaultMTU); {
	case nic["model"] != "virtio" || mtu == 1:
	case mtu < 576:
		return failf("netdev %s: MTU '%d' is smaller than the IP minimum MTU '576'", key, mtu)
	case mtu > most:
		return failf("netdev %s: MTU '%d' is bigger than the bridge MTU '%d' - adjust the MTU for the network device "+
			"in the VM configuration, while ensuring that the bridge is configured as desired.", key, mtu, most)
	}
	return nil
}

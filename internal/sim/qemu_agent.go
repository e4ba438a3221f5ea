package sim

import (
	"cmp"
	"net/netip"
	"strings"
)

// AgentHypervisor is a Hypervisor whose guests run the QEMU guest agent.
type AgentHypervisor interface {
	Hypervisor
	// Interfaces lists a running guest's network interfaces, or none while its agent does not answer.
	Interfaces(vmid int) []Interface
}

// Interface is a network interface as a guest reports it.
type Interface struct {
	Name, MAC string
	Addresses []netip.Prefix
}

func (c *call) askAgent() (interfaces []Interface, err error) {
	switch g, err := c.findGuest(); {
	case err != nil:
		return nil, err
	case !g.hasAgent():
		return nil, failf("No QEMU guest agent configured")
	case !g.running():
		return nil, failf("VM %d is not running", g.id)
	}
	if agents, ok := c.hypervisor.(AgentHypervisor); ok {
		c.unlocked(func() { interfaces = agents.Interfaces(c.vmid()) })
	}
	if len(interfaces) == 0 {
		return nil, failf("QEMU guest agent is not running")
	}
	return interfaces, nil
}

func pingAgent(c *call) (any, error) {
	_, err := c.askAgent()
	return object{"result": object{}}, err
}

func runInGuest(c *call) (any, error) {
	_, err := c.askAgent()
	return nil, cmp.Or(err, unmodelled("commands in a guest"))
}

func listGuestInterfaces(c *call) (any, error) {
	interfaces, err := c.askAgent()
	var list []object
	for _, i := range interfaces {
		entry := object{"name": i.Name}.setText("hardware-address", strings.ToLower(i.MAC))
		var addresses []object
		for _, address := range i.Addresses {
			kind := "ipv6"
			if address.Addr().Is4() {
				kind = "ipv4"
			}
			addresses = append(addresses, object{"ip-address": address.Addr().String(), "ip-address-type": kind, "prefix": address.Bits()})
			entry["ip-addresses"] = addresses
		}
		list = append(list, entry)
	}
	return object{"result": list}, err
}

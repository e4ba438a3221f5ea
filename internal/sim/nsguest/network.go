package nsguest

import (
	"fmt"
	"strconv"

	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/sim/fabric"
	"moorage.dev/moorage/internal/sim/sandbox"
	"moorage.dev/moorage/internal/sim/talosguest"
)

// connect gives a guest a network of its own, with its NICs plugged in and set up.
func (g *Guests) connect(nics []sim.NIC, links []talosguest.Link) (network *sandbox.Network, disconnect func(), err error) {
	if network, err = sandbox.NewNetwork(); err != nil {
		return nil, nil, err
	}
	var ports []fabric.Port
	disconnect = func() {
		for _, port := range ports {
			g.fabric.Unplug(port)
		}
		_ = network.Close()
	}
	for i := 0; i < len(nics) && err == nil; i++ {
		var port fabric.Port
		port, err = g.fabric.PlugVeth(nics[i], network, linkName(i))
		ports = append(ports, port)
	}
	if err == nil {
		err = network.IP(linkCommands(links)...)
	}
	if err != nil {
		disconnect()
		return nil, nil, err
	}
	return network, disconnect, nil
}

func linkName(nic int) string { return "eth" + strconv.Itoa(nic) }

func linkCommands(links []talosguest.Link) []string {
	var commands, routes []string
	for _, link := range links {
		name := linkName(link.NIC)
		if link.MTU != 0 {
			commands = append(commands, fmt.Sprintf("link set %s mtu %d", name, link.MTU))
		}
		commands = append(commands, "link set "+name+" up")
		for _, address := range link.Addresses {
			commands = append(commands, fmt.Sprintf("address add %s dev %s", address, name))
		}
		for _, route := range link.Routes {
			command := fmt.Sprintf("route add %s via %s dev %s metric %d", route.To, route.Via, name, route.Metric)
			if route.OnLink {
				command += " onlink"
			}
			routes = append(routes, command)
		}
	}
	return append(commands, routes...)
}

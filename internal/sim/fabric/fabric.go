// Package fabric is the network of the simulator's real guests, in a namespace of its own.
//
// One Linux bridge stands for each Proxmox bridge and VLAN, across all hosts. A router answers at the gateway of each
// untagged bridge that has one in the topology. It leads to one address of the simulator's machine and nowhere else,
// and hides the guests behind its own, so that only they can open a connection.
package fabric

import (
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"sync"

	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/sim/sandbox"
)

const (
	// MachineAddress is the simulator's machine as guests reach it, in a range that is reserved for tests.
	MachineAddress = "198.18.0.1"
	routerAddress  = "198.18.0.2"
	// uplink has one name, so that a second fabric cannot take the same address.
	uplink = "moorage-sim"
	// maxMTU leaves the choice to the guests.
	maxMTU = 65520
)

const routerRules = `table ip router {
	chain forward { type filter hook forward priority filter; iifname "uplink" ct state != { established, related } drop; }
	chain postrouting { type nat hook postrouting priority srcnat; oifname "uplink" masquerade; }
}
`

// machine is the network that the simulator runs in.
var machine *sandbox.Network

// segment is one broadcast domain.
type segment struct {
	bridge string
	vlan   int
}

// Fabric is the bridges and their router.
type Fabric struct {
	network *sandbox.Network

	mu      sync.Mutex
	bridges map[segment]string
	ports   int
}

// New gives this machine MachineAddress until the fabric is closed.
func New(topology sim.Topology) (*Fabric, error) {
	if err := sandbox.Check("nft"); err != nil {
		return nil, err
	}
	network, err := sandbox.NewNetwork()
	if err != nil {
		return nil, err
	}
	f := &Fabric{network: network, bridges: map[segment]string{}}
	if err := machine.IP(fmt.Sprintf("link add %s type veth peer name uplink netns %s", uplink, network.Path())); err != nil {
		return nil, errors.Join(fmt.Errorf("%w; only one simulator in a network namespace can have real guests", err), network.Close())
	}
	if err := errors.Join(f.route(), f.addGateways(topology)); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (f *Fabric) route() error {
	// Frames on a bridge are not the router's business. A kernel may lack the means to make them so.
	if err := f.network.Sysctl("bridge/bridge-nf-call-iptables", "0"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return errors.Join(
		f.network.Feed(routerRules, "nft", "-f", "-"),
		f.network.Sysctl("ipv4/ip_forward", "1"),
		// The router is on every bridge, and must neither answer nor forward where it has no address.
		f.network.Sysctl("ipv4/conf/all/arp_ignore", "1"),
		f.network.Sysctl("ipv4/conf/all/rp_filter", "1"),
		f.network.IP("address add "+routerAddress+"/30 dev uplink", "link set uplink up"),
		machine.IP("address add "+MachineAddress+"/30 dev "+uplink, "link set "+uplink+" up"),
	)
}

func (f *Fabric) addGateways(topology sim.Topology) error {
	for _, host := range topology.Hosts {
		for _, bridge := range host.Bridges {
			subnet, subnetErr := netip.ParsePrefix(bridge.Address)
			gateway, gatewayErr := netip.ParseAddr(bridge.Gateway)
			if subnetErr != nil || gatewayErr != nil || !gateway.Is4() {
				continue
			}
			name, err := f.bridge(segment{bridge: bridge.Name})
			if err != nil {
				return err
			}
			if err := f.network.IP(fmt.Sprintf("address replace %s/%d dev %s", gateway, subnet.Bits(), name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// bridge returns the name of a segment's bridge, which it makes at first use.
func (f *Fabric) bridge(s segment) (string, error) {
	if name, ok := f.bridges[s]; ok {
		return name, nil
	}
	// Without a MAC address of its own, a bridge borrows a port's, and loses it with that guest.
	n := len(f.bridges)
	name := fmt.Sprintf("bridge%d", n)
	if err := f.network.IP(fmt.Sprintf("link add %s address 02:00:00:00:%02x:%02x up type bridge", name, n>>8, n&0xff)); err != nil {
		return "", err
	}
	f.bridges[s] = name
	return name, nil
}

// Port is where a NIC is plugged in. Its value is the link's name in the fabric's namespace.
type Port string

// PlugVeth gives a guest's namespace the NIC, as a link with the name.
func (f *Fabric) PlugVeth(nic sim.NIC, guest *sandbox.Network, name string) (Port, error) {
	return f.plug(nic, func(port Port) string {
		return fmt.Sprintf("link add %s type veth peer name %s address %s netns %s", port, name, nic.MAC, guest.Path())
	})
}

// PlugTap makes a tap for the NIC, which an emulator in Network can open.
func (f *Fabric) PlugTap(nic sim.NIC) (Port, error) {
	return f.plug(nic, func(port Port) string { return fmt.Sprintf("tuntap add %s mode tap", port) })
}

func (f *Fabric) plug(nic sim.NIC, create func(Port) string) (Port, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	bridge, err := f.bridge(segment{nic.Bridge, nic.VLAN})
	if err != nil {
		return "", err
	}
	f.ports++
	port := Port(fmt.Sprintf("port%d", f.ports))
	return port, f.network.IP(create(port), fmt.Sprintf("link set %s mtu %d master %s up", port, maxMTU, bridge))
}

// Unplug removes a port at once: a guest's namespace may linger, and would keep answering for its addresses.
func (f *Fabric) Unplug(port Port) {
	_ = f.network.IP("link delete " + string(port)) // The guest may have deleted its end.
}

// Network is the namespace that holds the bridges.
func (f *Fabric) Network() *sandbox.Network { return f.network }

// Close removes the fabric. Its guests must have ended.
func (f *Fabric) Close() error {
	return errors.Join(machine.IP("link delete "+uplink), f.network.Close())
}

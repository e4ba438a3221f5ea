package talosguest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"moorage.dev/moorage/internal/sim"
)

// minMemoryMiB is the least that Talos states for a worker.
const minMemoryMiB = 1024

// oldCPU matches Proxmox's models below x86-64-v2.
var oldCPU = regexp.MustCompile(`^(?i)((kvm|qemu)(32|64)|486|pentium\d?|athlon|phenom|core2?duo|Conroe|Penryn|Opteron_G[123])$`)

// guest is a Talos node that has read its disks and can go on the network.
type guest struct {
	*console
	disk    *state
	config  *machineConfig
	network *network
	image   image
	// node is the Node as the kubelet would register it.
	node *corev1.Node
	// dialAddress is set for a guest that has a network of its own.
	dialAddress Dialer
}

// bootGuest does everything that needs no network. Its errors are final.
func bootGuest(machine sim.Machine, disk *state, screen *console) (*guest, error) {
	root, err := bootDisk(machine)
	if err != nil {
		return nil, err
	}
	image, ok := readImage(root.Content)
	if !ok {
		return nil, fmt.Errorf("%s is the first disk in the boot order and holds no simulated Talos image", root.Slot)
	}
	screen.printf("booting Talos %s (%s) from %s", image.version, image.platform, root.Slot)
	if err := checkHardware(machine, image); err != nil {
		return nil, err
	}
	if image.platform != "nocloud" {
		return nil, fmt.Errorf("maintenance mode: an image for %s does not read a NoCloud seed", image.platform)
	}
	if err := disk.load(machine); err != nil {
		return nil, err
	}
	g := &guest{console: screen, disk: disk, config: disk.config.Load(), network: disk.network.Load(), image: image}
	if g.node, err = g.describeNode(machine, image, root.Size); err != nil {
		return nil, fmt.Errorf("the kubelet cannot start: %w", err)
	}
	screen.printf("host name %s, addresses %v", g.network.hostname, g.network.addresses)
	return g, nil
}

func bootDisk(machine sim.Machine) (sim.Disk, error) {
	for _, slot := range machine.BootOrder {
		if i := slices.IndexFunc(machine.Disks, func(d sim.Disk) bool { return d.Slot == slot }); i >= 0 {
			return machine.Disks[i], nil
		}
	}
	return sim.Disk{}, fmt.Errorf("no bootable device: the boot order %v names no disk", machine.BootOrder)
}

func checkHardware(machine sim.Machine, image image) error {
	switch cpu := cmp.Or(machine.CPUType, "kvm64"); {
	case oldCPU.MatchString(cpu):
		return fmt.Errorf("CPU type %s is too old: Talos needs x86-64-v2 or later", cpu)
	case machine.MemoryMiB < minMemoryMiB:
		return fmt.Errorf("%d MiB of memory is too little: a Talos worker needs %d", machine.MemoryMiB, minMemoryMiB)
	case image.agent && !machine.Agent:
		return errors.New("the image's qemu-guest-agent waits for a device that the VM lacks; set agent=1")
	}
	return nil
}

// load reads the seed as Talos does: the configuration until there is a valid
// one, which it then keeps, and the network on every boot that offers one.
func (s *state) load(machine sim.Machine) error {
	seed, seedErr := findSeed(machine.Disks)
	if s.config.Load() == nil {
		if seedErr != nil {
			return fmt.Errorf("maintenance mode: %w", seedErr)
		}
		config, err := parseConfig(seed["user-data"])
		if err != nil {
			return fmt.Errorf("maintenance mode: %w", err)
		}
		s.config.Store(config)
	}
	if networkConfig, ok := seed["network-config"]; ok {
		parsed, err := parseNetwork(seed["meta-data"], networkConfig, machine.NICs)
		if err != nil {
			return fmt.Errorf("network-config: %w", err)
		}
		s.network.Store(parsed)
	}
	if s.network.Load() == nil {
		return errors.New("the seed has no network-config, so there is no address and meta-data is ignored")
	}
	return nil
}

// run plays the guest until it loses power.
func (g *guest) run(ctx context.Context) {
	if g.awaitTalosCertificate(ctx) {
		g.runKubelet(ctx)
	}
}

func (g *guest) awaitTalosCertificate(ctx context.Context) bool {
	if !g.retry(ctx, "getting the Talos certificate", func() error { return g.getTalosCertificate(ctx) }) {
		return false
	}
	g.printf("got the Talos certificate")
	return true
}

// resolve knows no DNS: only addresses, and the configuration's host entries.
func (g *guest) resolve(host string) (netip.Addr, error) {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.Unmap(), nil
	}
	if address, ok := g.config.hostEntry(host); ok {
		return address.Unmap(), nil
	}
	return netip.Addr{}, fmt.Errorf("cannot resolve %s: it is not in extraHostEntries, and DNS is not simulated", host)
}

// dial is a guest's only way out.
func (g *guest) dial(ctx context.Context, hostPort string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(hostPort)
	if err != nil {
		return nil, err
	}
	address, err := g.resolve(host)
	if err != nil {
		return nil, err
	}
	target, err := netip.ParseAddrPort(net.JoinHostPort(address.String(), port))
	if err != nil {
		return nil, err
	}
	if g.dialAddress != nil {
		return g.dialAddress(ctx, target)
	}
	return g.dialLoopback(ctx, target)
}

// dialLoopback calls from the guest's own address, if that is a loopback one.
func (g *guest) dialLoopback(ctx context.Context, target netip.AddrPort) (net.Conn, error) {
	if !target.Addr().IsLoopback() {
		return nil, fmt.Errorf("no route to %s: a simulated guest reaches loopback addresses only", target.Addr())
	}
	dialer := net.Dialer{Timeout: 10 * time.Second}
	if i := slices.IndexFunc(g.network.addresses, func(a netip.Addr) bool { return a.IsLoopback() && a.Is4() == target.Addr().Is4() }); i >= 0 {
		dialer.LocalAddr = &net.TCPAddr{IP: g.network.addresses[i].AsSlice()}
	}
	return dialer.DialContext(ctx, "tcp", target.String())
}

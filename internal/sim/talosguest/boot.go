package talosguest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"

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
	root, err := machine.BootDisk()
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

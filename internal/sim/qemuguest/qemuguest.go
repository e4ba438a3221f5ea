// Package qemuguest boots the simulator's VMs in QEMU, with their disks, SMBIOS UUID and NICs, and hot-plugs SCSI disks.
//
// The simulator keeps only the start of a large disk, so every boot disk stands for the one that hack/qemu-root.sh builds.
package qemuguest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/sim/diskfile"
	"moorage.dev/moorage/internal/sim/fabric"
	"moorage.dev/moorage/internal/sim/sandbox"
)

const emulator = "qemu-system-x86_64"

// Check says why this machine cannot run such guests.
func Check() error { return sandbox.Check(emulator, "qemu-img", "nft") }

// Options configures Guests.
type Options struct {
	// Topology gives the gateways.
	Topology sim.Topology
	// Image is the directory with vmlinuz, initrd and root.raw.
	Image string
}

// Guests is a sim.DiskHypervisor. Its guests reach this machine at fabric.MachineAddress.
type Guests struct {
	image     string
	fabric    *fabric.Fabric
	dir       string
	removeDir func() error
	files     diskfile.Dir

	mu     sync.Mutex
	closed bool
	err    error
	// boots has the latest boot of each VMID.
	boots map[int]*boot
}

var _ sim.DiskHypervisor = (*Guests)(nil)

// New returns a hypervisor with no guests. Close it when done.
func New(options Options) (*Guests, error) {
	image, err := filepath.Abs(options.Image)
	if err := errors.Join(err, Check()); err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(image, rootDisk)); err != nil {
		return nil, fmt.Errorf("%w; hack/qemu-root.sh builds it", err)
	}
	g := &Guests{image: image, boots: map[int]*boot{}}
	if g.dir, g.removeDir, err = sandbox.TempDir(); err != nil {
		return nil, err
	}
	g.files = diskfile.Dir(g.dir)
	if g.fabric, err = fabric.New(options.Topology); err != nil {
		return nil, errors.Join(err, g.removeDir())
	}
	return g, nil
}

// PowerOn boots a guest in the background, resetting it if it is running.
func (g *Guests) PowerOn(machine sim.Machine) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return
	}
	g.boots[machine.VMID].stop()
	b, err := g.start(machine)
	if g.note(fmt.Sprintf("VM %d: starting", machine.VMID), err); err == nil {
		g.boots[machine.VMID] = b
	}
}

// PowerOff cuts a guest's power, and keeps its disks. Another guest can have them once it returns.
func (g *Guests) PowerOff(vmid int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.boots[vmid].stop()
}

// Console returns what a VM's latest boot wrote to its serial port.
func (g *Guests) Console(vmid int) (string, error) {
	text, err := os.ReadFile(g.path(vmid, ".log"))
	return string(text), err
}

// Shell returns the path of a socket with a running VM's second serial port, which has a root shell.
func (g *Guests) Shell(vmid int) string { return g.path(vmid, ".shell") }

func (g *Guests) path(vmid int, extension string) string {
	return filepath.Join(g.dir, strconv.Itoa(vmid)+extension)
}

// Close powers every guest off, and removes their disks and their network.
func (g *Guests) Close() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.closed = true
	for _, b := range g.boots {
		b.stop()
	}
	return errors.Join(g.err, g.fabric.Close(), g.removeDir())
}

// Package qemuguest boots the simulator's VMs in QEMU, with their disks, SMBIOS UUID and NICs.
//
// The simulator keeps only the start of a large disk, so every boot disk stands for the one that hack/qemu-root.sh builds.
package qemuguest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"moorage.dev/moorage/internal/sim"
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

// Guests is a sim.Hypervisor. Its guests reach this machine at fabric.MachineAddress.
type Guests struct {
	image     string
	fabric    *fabric.Fabric
	dir       string
	removeDir func() error

	mu     sync.Mutex
	closed bool
	// boots has the latest boot of each VMID.
	boots map[int]boot
}

var _ sim.Hypervisor = (*Guests)(nil)

type boot struct {
	powerOff context.CancelFunc
	ended    chan struct{}
}

// New returns a hypervisor with no guests. Close it when done.
func New(options Options) (*Guests, error) {
	image, err := filepath.Abs(options.Image)
	if err := errors.Join(err, Check()); err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(image, rootDisk)); err != nil {
		return nil, fmt.Errorf("%w; hack/qemu-root.sh builds it", err)
	}
	g := &Guests{image: image, boots: map[int]boot{}}
	if g.dir, g.removeDir, err = sandbox.TempDir(); err != nil {
		return nil, err
	}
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
	ctx, cancel := context.WithCancel(context.Background())
	previous, this := g.boots[machine.VMID], boot{powerOff: cancel, ended: make(chan struct{})}
	g.boots[machine.VMID] = this
	go func() {
		defer close(this.ended)
		previous.stop()
		console, err := os.Create(g.path(machine.VMID, ".log"))
		if err != nil {
			return // Console reports that it is missing.
		}
		defer func() { _ = console.Close() }()
		if err := g.run(ctx, machine, console); err != nil && ctx.Err() == nil {
			_, _ = fmt.Fprintf(console, "boot stopped: %v\n", err)
		}
	}()
}

func (b boot) stop() {
	if b.powerOff != nil {
		b.powerOff()
		<-b.ended
	}
}

// PowerOff cuts a guest's power, and keeps its disks.
func (g *Guests) PowerOff(vmid int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if b, ok := g.boots[vmid]; ok {
		b.powerOff()
	}
}

// Console returns what a VM's latest boot wrote to its serial port.
func (g *Guests) Console(vmid int) (string, error) {
	text, err := os.ReadFile(g.path(vmid, ".log"))
	return string(text), err
}

// QMP returns the path of a running VM's QMP socket. Its SCSI bus is scsihw0.0, and a disk's id is its slot.
func (g *Guests) QMP(vmid int) string { return g.path(vmid, ".qmp") }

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
	return errors.Join(g.fabric.Close(), g.removeDir())
}

// Package talosguest plays Talos nodes inside the simulator's VMs.
//
// A guest knows only what a real one would: its hardware and its disks. From
// those it gets a Talos certificate, bootstraps a kubelet's credentials from a
// real API server, registers a Node and keeps it alive. It runs no pods, and
// dials nothing but loopback. It shares no code with the packages that write
// seeds and configurations, so that it checks them.
//
// A control-plane guest answers talosctl, and once bootstrapped runs a real API server and controller manager.
//
// With Options.Run, real programs take the simulated kubelet's place.
package talosguest

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-logr/logr"

	"moorage.dev/moorage/internal/sim"
)

// Options configures Guests.
type Options struct {
	// Log gets every console line, at verbosity 1.
	Log logr.Logger
	// Run, if set, plays each guest that has read its seed, until ctx ends. Boots of one VM do not overlap.
	Run func(ctx context.Context, worker *Worker) error
	// RunDebian does the same for a guest that boots the simulated Debian image.
	RunDebian func(ctx context.Context, debian *Debian) error
	// FindKubernetes returns the directory with the programs of a version such as v1.34. The default is to search PATH.
	FindKubernetes func(ctx context.Context, version string) (string, error)
}

// Guests is a sim.Hypervisor that boots Talos in each VM that can run it.
type Guests struct {
	log       logr.Logger
	run       func(context.Context, *Worker) error
	runDebian func(context.Context, *Debian) error
	running   sync.WaitGroup
	planes    *controlPlanes

	mu     sync.Mutex
	closed bool
	// boots has the latest boot of each VMID, and states the disk of each SMBIOS UUID.
	boots  map[int]*boot
	states map[string]*state
}

var _ sim.Hypervisor = (*Guests)(nil)

type boot struct {
	console  *console
	powerOff context.CancelFunc
}

// state is what Talos keeps on its disk from one boot to the next.
type state struct {
	// inUse is held by real programs, which take a while to die.
	inUse sync.Mutex

	config  atomic.Pointer[machineConfig]
	network atomic.Pointer[network]
	// client and serving are the kubelet's certificates.
	client, serving atomic.Pointer[tls.Certificate]
	// etcd is set once a control-plane guest has that cluster's data.
	etcd atomic.Pointer[etcdCluster]
}

// New returns a hypervisor with no guests. Close it when done.
func New(options Options) *Guests {
	return &Guests{
		log: options.Log, run: options.Run, runDebian: options.RunDebian, boots: map[int]*boot{}, states: map[string]*state{},
		planes: &controlPlanes{findKubernetes: options.FindKubernetes},
	}
}

// PowerOn boots a guest in the background, resetting it if it is running.
func (g *Guests) PowerOn(machine sim.Machine) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.closed {
		return
	}
	if previous := g.boots[machine.VMID]; previous != nil {
		previous.powerOff()
	}
	machine.UUID = strings.ToLower(machine.UUID)
	disk := g.states[machine.UUID]
	if disk == nil {
		disk = &state{}
		if machine.UUID != "" {
			g.states[machine.UUID] = disk
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	screen := &console{log: g.log.WithValues("vmid", machine.VMID)}
	g.boots[machine.VMID] = &boot{console: screen, powerOff: cancel}

	g.running.Go(func() {
		var guest *guest
		var err error
		if bootsDebian(machine) {
			err = playDebian(ctx, machine, disk, screen, g.runDebian)
		} else if guest, err = bootGuest(machine, disk, screen); err == nil {
			machine.Disks = nil // Their content is large, and the guest may run for days.
			err = g.play(ctx, guest, machine)
		}
		if err != nil && !errors.Is(err, context.Canceled) {
			screen.printf("boot stopped: %v", err)
		}
	})
}

func (g *Guests) play(ctx context.Context, guest *guest, machine sim.Machine) error {
	if guest.config.controls() {
		return g.planes.play(ctx, guest, machine)
	}
	if g.run == nil {
		guest.run(ctx)
		return nil
	}
	worker, err := guest.worker(machine)
	if err != nil {
		return err
	}
	guest.disk.inUse.Lock()
	defer guest.disk.inUse.Unlock()
	err = g.run(ctx, worker)
	return cmp.Or(ctx.Err(), err)
}

// PowerOff cuts a guest's power: it tells nobody, and keeps its disk.
func (g *Guests) PowerOff(vmid int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if b := g.boots[vmid]; b != nil {
		b.powerOff()
	}
}

// Console returns the last lines of a VM's latest boot, which say how far it got and why.
func (g *Guests) Console(vmid int) []string {
	g.mu.Lock()
	defer g.mu.Unlock()
	if b := g.boots[vmid]; b != nil {
		return b.console.snapshot()
	}
	return nil
}

// Close powers every guest off, and returns once they are silent.
func (g *Guests) Close() {
	g.mu.Lock()
	g.closed = true
	for _, b := range g.boots {
		b.powerOff()
	}
	g.mu.Unlock()
	g.running.Wait()
	g.planes.discard()
}

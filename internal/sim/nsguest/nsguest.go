// Package nsguest makes each simulated Talos worker a real kubelet and containerd, in namespaces of its own.
// A simulated Debian guest runs the services that its seed enables.
//
// The programs are this machine's. Everything else comes from the VM's hardware and its seed, as talosguest reads them.
// A guest shares the kernel, so it is no boundary against a privileged pod.
package nsguest

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/util/version"

	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/sim/diskfile"
	"moorage.dev/moorage/internal/sim/fabric"
	"moorage.dev/moorage/internal/sim/sandbox"
	"moorage.dev/moorage/internal/sim/talosguest"
)

// Check says why this machine cannot run such guests.
func Check() error {
	// A guest sees only the machine's /usr, and the kubelet.
	return sandbox.Check("kubelet", "nft", "mkfs.ext4", "pivot_root", "losetup", "/usr/bin/containerd", "/usr/sbin/runc", "/usr/lib/cni/loopback")
}

// Options configures Guests.
type Options struct {
	// Topology gives the gateways.
	Topology sim.Topology
	// Log gets every console line, the programs' logs included, at verbosity 1.
	Log logr.Logger
}

// Guests is a sim.DiskHypervisor. Its guests reach this machine at fabric.MachineAddress.
type Guests struct {
	*talosguest.Guests
	log logr.Logger

	fabric *fabric.Fabric
	// dir has a directory for each SMBIOS UUID, with that VM's boot disk.
	dir       string
	removeDir func() error

	kubelet        string
	kubeletVersion *version.Version

	mu    sync.Mutex
	files diskfile.Dir
	// devices has those of each running VMID, and is nil after Close.
	devices map[int]*devices
}

// New returns a hypervisor with no guests. Close it when done.
func New(ctx context.Context, options Options) (*Guests, error) {
	if err := Check(); err != nil {
		return nil, err
	}
	g := &Guests{log: options.Log, devices: map[int]*devices{}}
	err := g.findKubelet(ctx)
	if err != nil {
		return nil, err
	}
	if g.dir, g.removeDir, err = sandbox.TempDir(); err != nil {
		return nil, err
	}
	g.files = diskfile.Dir(g.dir)
	if g.fabric, err = fabric.New(options.Topology); err != nil {
		return nil, errors.Join(err, g.removeDir())
	}
	g.Guests = talosguest.New(talosguest.Options{Log: options.Log, Run: g.run, RunDebian: g.runDebian})
	return g, nil
}

func (g *Guests) findKubelet(ctx context.Context) error {
	cmd := exec.CommandContext(ctx, "kubelet", "--version")
	output, err := cmd.Output()
	if err == nil {
		g.kubelet = cmd.Path
		g.kubeletVersion, err = version.ParseGeneric(strings.TrimPrefix(strings.TrimSpace(string(output)), "Kubernetes "))
	}
	if err != nil {
		return fmt.Errorf("asking %s for its version: %w", cmd.Path, err)
	}
	return nil
}

// Fabric is the guests' network.
func (g *Guests) Fabric() *fabric.Fabric { return g.fabric }

// Close powers every guest off, and removes their disks and their network.
func (g *Guests) Close() {
	g.Guests.Close()
	g.change("Removing the guests", func() (err error) {
		for _, d := range g.devices {
			err = errors.Join(err, d.remove())
		}
		g.devices = nil
		return errors.Join(err, g.fabric.Close(), g.removeDir())
	})
}

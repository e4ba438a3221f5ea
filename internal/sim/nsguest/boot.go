package nsguest

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"moorage.dev/moorage/internal/sim/sandbox"
	"moorage.dev/moorage/internal/sim/talosguest"
)

const guestPath = "PATH=/usr/sbin:/usr/bin:/sbin:/bin"

var (
	//go:embed programs.sh
	programsScript string
	//go:embed init.sh
	initScript string
	//go:embed worker.sh
	workerScript string
	//go:embed containerd.toml
	containerdConfig string
)

// run plays one boot, until the guest loses power.
func (g *Guests) run(ctx context.Context, worker *talosguest.Worker) error {
	if want, have := worker.KubeletVersion, g.kubeletVersion; want.Major() != have.Major() || want.Minor() != have.Minor() {
		return fmt.Errorf("the seed asks for kubelet %s, and %s is %s", want, g.kubelet, have)
	}
	if worker.Machine.UUID == "" {
		return errors.New("the VM has no SMBIOS UUID")
	}
	devices, err := g.devicesDir(worker.Machine.VMID)
	if err != nil {
		return err
	}
	network, disconnect, err := g.connect(worker.Machine.NICs, worker.Links)
	if err != nil {
		return err
	}
	defer disconnect()
	if err := network.Sysctl("ipv4/ip_forward", "1"); err != nil {
		return err
	}
	if !worker.GetCertificate(ctx, network.Dial) {
		return nil
	}
	dir := filepath.Join(g.dir, worker.Machine.UUID)
	if err := install(ctx, dir, worker); err != nil {
		return err
	}
	return network.Run(ctx, sandbox.Command{
		Args: slices.Concat(
			[]string{"sh", "-ec", programsScript + initScript + workerScript, "init", worker.Hostname, strconv.Itoa(worker.Machine.MemoryMiB << 10), devices, g.kubelet},
			worker.KubeletArgs,
		),
		Dir: dir, Env: []string{guestPath}, Output: worker.Console,
	})
}

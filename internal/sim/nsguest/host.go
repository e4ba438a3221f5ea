package nsguest

import (
	"context"
	_ "embed"
	"errors"
	"io"
	"os/exec"
	"strconv"

	"moorage.dev/moorage/internal/sim/sandbox"
)

const hostDiskSize = 16 << 30

//go:embed host.sh
var hostScript string

// Host stands in for the Debian under Proxmox: real systemd, this machine's programs, and an empty disk.
type Host struct {
	Name      string
	MemoryMiB int
	// Shared is a directory that the host has at /srv. There it serves a root shell on the socket shell.sock, which reads
	// a script, and writes its services' output to services.log.
	Shared  string
	Console io.Writer
}

// Run runs the host on a network until ctx ends. It has this machine's kubelet at /opt/bin/kubelet.
func (h Host) Run(ctx context.Context, network *sandbox.Network) (err error) {
	kubelet, err := exec.LookPath("kubelet")
	if err != nil {
		return err
	}
	dir, remove, err := sandbox.TempDir()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, remove()) }()
	devices, err := newDevices(dir)
	if err != nil {
		return err
	}
	files := systemFiles("0123456789abcdef0123456789abcdef", "Simulated Debian")
	files["/etc/hosts"], files["/etc/resolv.conf"] = "127.0.0.1 localhost\n", ""
	if err := makeDisk(ctx, dir, files, hostDiskSize); err != nil {
		return err
	}
	return network.Run(ctx, sandbox.Command{
		Args: []string{"sh", "-ec", programsScript + initScript + hostScript, "init", h.Name, strconv.Itoa(h.MemoryMiB << 10), devices.dir, kubelet, h.Shared},
		Dir:  dir, Env: []string{guestPath}, Output: h.Console,
	})
}

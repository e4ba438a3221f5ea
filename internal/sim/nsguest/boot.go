package nsguest

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"moorage.dev/moorage/internal/sim/sandbox"
	"moorage.dev/moorage/internal/sim/talosguest"
)

var (
	//go:embed init.sh
	initScript string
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
	network, err := sandbox.NewNetwork()
	if err != nil {
		return err
	}
	defer func() { _ = network.Close() }()
	for i, nic := range worker.Machine.NICs {
		port, err := g.fabric.PlugVeth(nic, network, linkName(i))
		if err != nil {
			return err
		}
		defer g.fabric.Unplug(port)
	}
	if err := errors.Join(network.Sysctl("ipv4/ip_forward", "1"), network.IP(linkCommands(worker.Links)...)); err != nil {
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
			[]string{"sh", "-ec", initScript, "init", worker.Hostname, strconv.Itoa(worker.Machine.MemoryMiB << 10), g.kubelet},
			worker.KubeletArgs,
		),
		Dir: dir, Env: []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin"}, Output: worker.Console,
	})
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

// install lays out what init.sh expects. The disk of an earlier boot is kept.
func install(ctx context.Context, dir string, worker *talosguest.Worker) error {
	files := map[string]string{
		"/etc/containerd/config.toml": containerdConfig,
		"/etc/machine-id":             worker.Machine.UUID + "\n",
		"/etc/os-release":             "PRETTY_NAME=\"Simulated Talos, in namespaces\"\n",
		"/etc/passwd":                 "root:x:0:0::/:/bin/sh\n",
		"/etc/group":                  "root:x:0:\n",
		"/etc/nsswitch.conf":          "hosts: files dns\n",
	}
	maps.Copy(files, worker.Files)
	for name, content := range files {
		path := filepath.Join(dir, "files", name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			return err
		}
	}
	// The mount point is made last, so it shows that the disk is whole.
	root := filepath.Join(dir, "root")
	if _, err := os.Stat(root); err == nil {
		return nil
	}
	// Without a journal or inode tables, the file stays sparse.
	format := exec.CommandContext(ctx, "mkfs.ext4", "-qF", "-O", "^has_journal", "-E", "lazy_itable_init=1",
		filepath.Join(dir, "disk"), fmt.Sprintf("%dk", worker.DiskSize>>10))
	if output, err := format.CombinedOutput(); err != nil {
		return fmt.Errorf("formatting the boot disk: %w: %s", err, output)
	}
	return os.Mkdir(root, 0o755)
}

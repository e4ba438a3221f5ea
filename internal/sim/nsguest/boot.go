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

	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/sim/fabric"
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

// connect gives a guest a network of its own, with its NICs plugged in and set up.
func (g *Guests) connect(nics []sim.NIC, links []talosguest.Link) (network *sandbox.Network, disconnect func(), err error) {
	if network, err = sandbox.NewNetwork(); err != nil {
		return nil, nil, err
	}
	var ports []fabric.Port
	disconnect = func() {
		for _, port := range ports {
			g.fabric.Unplug(port)
		}
		_ = network.Close()
	}
	for i := 0; i < len(nics) && err == nil; i++ {
		var port fabric.Port
		port, err = g.fabric.PlugVeth(nics[i], network, linkName(i))
		ports = append(ports, port)
	}
	if err == nil {
		err = network.IP(linkCommands(links)...)
	}
	if err != nil {
		disconnect()
		return nil, nil, err
	}
	return network, disconnect, nil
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
	files := systemFiles(worker.Machine.UUID, "Simulated Talos")
	files["/etc/containerd/config.toml"] = containerdConfig
	maps.Copy(files, worker.Files)
	return makeDisk(ctx, dir, files, worker.DiskSize)
}

func systemFiles(machineID, system string) map[string]string {
	return map[string]string{
		"/etc/machine-id":    machineID + "\n",
		"/etc/os-release":    "PRETTY_NAME=\"" + system + ", in namespaces\"\n",
		"/etc/passwd":        "root:x:0:0::/:/bin/sh\n",
		"/etc/group":         "root:x:0:\n",
		"/etc/nsswitch.conf": "hosts: files dns\n",
	}
}

func makeDisk(ctx context.Context, dir string, files map[string]string, size int64) error {
	for name, content := range files {
		if err := writeFile(filepath.Join(dir, "files", name), content, 0o644); err != nil {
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
		filepath.Join(dir, "disk"), fmt.Sprintf("%dk", size>>10))
	if output, err := format.CombinedOutput(); err != nil {
		return fmt.Errorf("formatting the boot disk: %w: %s", err, output)
	}
	return os.Mkdir(root, 0o755)
}

func writeFile(path, content string, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), mode)
}

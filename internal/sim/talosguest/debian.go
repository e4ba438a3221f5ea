package talosguest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"moorage.dev/moorage/internal/sim"
)

// Debian is what cloud-init and systemd make of a VM's seed. They know write_files, and of runcmd only how to enable a unit.
type Debian struct {
	// Machine has no disks.
	Machine  sim.Machine
	Hostname string
	Links    []Link
	// Files are by absolute path. They hold secrets.
	Files map[string]File
	// Services has the command of each enabled unit, which is to be restarted whenever it ends.
	Services []string
	Console  io.Writer
}

// File is one entry of write_files.
type File struct {
	Content string
	Mode    fs.FileMode
}

type cloudConfig struct {
	Users []string `yaml:"users"`
	Files []struct {
		Path, Permissions, Content string
	} `yaml:"write_files"`
	Commands [][]string `yaml:"runcmd"`
}

// playDebian plays one boot, with run if that is set. Otherwise no program runs, and only a gateway is imitated.
func playDebian(ctx context.Context, machine sim.Machine, disk *state, screen *console, run func(context.Context, *Debian) error) error {
	screen.printf("booting Debian")
	seed, err := findSeed(machine.Disks)
	if err != nil {
		return fmt.Errorf("cloud-init has no data source: %w", err)
	}
	network, err := parseNetwork(seed["meta-data"], seed["network-config"], machine.NICs)
	if err != nil {
		return fmt.Errorf("network-config: %w", err)
	}
	machine.Disks = nil
	debian := &Debian{Machine: machine, Hostname: network.hostname, Links: network.links, Files: map[string]File{}, Console: screen}
	if err := debian.configure(seed["user-data"]); err != nil {
		return fmt.Errorf("user-data: %w", err)
	}
	screen.printf("host name %s, addresses %v", network.hostname, network.addresses)
	if run == nil {
		return imitateGateway(ctx, &guest{console: screen, network: network}, debian)
	}
	disk.inUse.Lock()
	defer disk.inUse.Unlock()
	err = run(ctx, debian)
	return cmp.Or(ctx.Err(), err)
}

func (d *Debian) configure(userData []byte) error {
	if !bytes.HasPrefix(userData, []byte("#cloud-config\n")) {
		return errors.New("only #cloud-config is simulated")
	}
	var config cloudConfig
	decoder := yaml.NewDecoder(bytes.NewReader(userData))
	decoder.KnownFields(true)
	if err := decoder.Decode(&config); err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("only users, write_files and runcmd are simulated: %w", err)
	}
	for _, file := range config.Files {
		mode, err := strconv.ParseUint(cmp.Or(file.Permissions, "0644"), 8, 9)
		if path, absolute := strings.CutPrefix(file.Path, "/"); err != nil || !absolute || !fs.ValidPath(path) {
			return fmt.Errorf("write_files: %q needs a plain absolute path and octal permissions", file.Path)
		}
		d.Files[file.Path] = File{Content: file.Content, Mode: fs.FileMode(mode)}
	}
	for _, command := range config.Commands {
		if len(command) < 4 || !slices.Equal(command[:3], []string{"systemctl", "enable", "--now"}) {
			return fmt.Errorf("runcmd: %q is not simulated; only systemctl enable --now is", command)
		}
		name := command[len(command)-1]
		_, rest, found := strings.Cut(d.Files["/etc/systemd/system/"+name].Content, "\nExecStart=")
		if !found {
			return fmt.Errorf("runcmd: there is no unit %s with an ExecStart", name)
		}
		start, _, _ := strings.Cut(rest, "\n")
		d.Services = append(d.Services, start)
	}
	return nil
}

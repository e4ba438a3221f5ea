package nsguest

import (
	"context"
	_ "embed"
	"errors"
	"path/filepath"

	"moorage.dev/moorage/internal/sim/sandbox"
	"moorage.dev/moorage/internal/sim/talosguest"
)

//go:embed debian.sh
var debianScript string

// runDebian plays one boot, until the guest loses power. What an earlier boot wrote is kept, but for /run and /tmp.
func (g *Guests) runDebian(ctx context.Context, debian *talosguest.Debian) error {
	if debian.Machine.UUID == "" {
		return errors.New("the VM has no SMBIOS UUID")
	}
	if len(debian.Services) == 0 {
		return nil
	}
	dir := filepath.Join(g.dir, debian.Machine.UUID)
	for name, file := range debian.Files {
		if err := writeFile(filepath.Join(dir, "root", name), file.Content, file.Mode); err != nil {
			return err
		}
	}
	network, disconnect, err := g.connect(debian.Machine.NICs, debian.Links)
	if err != nil {
		return err
	}
	defer disconnect()
	// A new namespace inherits this from the machine.
	if err := network.Sysctl("ipv4/ip_forward", "0"); err != nil {
		return err
	}
	return network.Run(ctx, sandbox.Command{
		Args: append([]string{"sh", "-ec", programsScript + debianScript, "init", debian.Hostname}, debian.Services...),
		Dir:  dir, Env: []string{guestPath}, Output: debian.Console,
	})
}

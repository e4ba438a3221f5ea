// Package state owns the state directory: its layout, its format version and its lock. docs/state.md describes them.
package state

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Dir is an open state directory.
type Dir struct {
	root string
}

// Default returns the directory to use when no flag names one.
func Default() (string, error) {
	if dir := os.Getenv("MOORAGE_STATE"); dir != "" {
		return dir, nil
	}
	// The XDG specification says to ignore a relative path.
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return filepath.Join(dir, "moorage"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("no state directory: %w; pass --state or set MOORAGE_STATE", err)
	}
	return filepath.Join(home, ".local", "state", "moorage"), nil
}

// Open opens a state directory, making one of a path that is missing or empty. Any number of processes may do so at once.
func Open(path string) (*Dir, error) {
	if path == "" {
		return nil, errors.New("the state directory's path is empty; pass --state or set MOORAGE_STATE")
	}
	root, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("state directory %s: %w", path, err)
	}
	d := &Dir{root: root}
	if err := d.prepare(); err != nil {
		return nil, fmt.Errorf("state directory %s: %w", root, err)
	}
	return d, nil
}

func (d *Dir) prepare() error {
	if err := os.MkdirAll(d.root, 0o700); err != nil {
		return err
	}
	if err := d.ensureFormat(migrations); err != nil {
		return err
	}
	for _, dir := range []string{d.Plane(), d.Clusters(), d.Logs(), d.Spool()} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	return nil
}

// Path is the directory itself, as an absolute path.
func (d *Dir) Path() string { return d.root }

// Kubeconfig is the file that reaches the management API.
func (d *Dir) Kubeconfig() string { return d.join("kubeconfig") }

// ProxmoxEnv is the file with the simulator's address and credentials.
func (d *Dir) ProxmoxEnv() string { return d.join("proxmox.env") }

// ProxmoxCA is the file with the simulator's certificate authority.
func (d *Dir) ProxmoxCA() string { return d.join("proxmox-ca.pem") }

// Plane is the directory with the management plane's data and keys.
func (d *Dir) Plane() string { return d.join("plane") }

// Clusters is the directory with the tenant control planes' data.
func (d *Dir) Clusters() string { return d.join("clusters") }

// Logs is the directory for log files.
func (d *Dir) Logs() string { return d.join("logs") }

// Spool is the directory for downloads in progress. Lock empties it.
func (d *Dir) Spool() string { return d.join("spool") }

func (d *Dir) join(name string) string { return filepath.Join(d.root, name) }

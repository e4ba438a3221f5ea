// Package diskfile keeps the data of the simulator's disks in sparse files, for guests that really read and write.
package diskfile

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

	"moorage.dev/moorage/internal/sim"
)

// Dir is a directory with a file for all data that a guest has had, or that was copied from such data.
// The rest is the simulator's to keep.
type Dir string

func (d Dir) path(data sim.DataID) string { return filepath.Join(string(d), string(data)+".raw") }

// File returns the path of a disk's data, which it first makes if need be.
func (d Dir) File(disk sim.Disk) (string, error) {
	path := d.path(disk.Data)
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return path, err
	}
	if err := os.WriteFile(path, disk.Content, 0o600); err != nil {
		return "", err
	}
	return path, os.Truncate(path, disk.Size)
}

// Grow pads data with zeros.
func (d Dir) Grow(data sim.DataID, size int64) error {
	return unlessAbsent(os.Truncate(d.path(data), size))
}

// Copy is of one instant only if no guest writes meanwhile.
func (d Dir) Copy(from, to sim.DataID, size int64) error {
	if _, err := os.Stat(d.path(from)); errors.Is(err, fs.ErrNotExist) {
		return d.Free(to) // A rollback to before the first guest.
	}
	output, err := exec.CommandContext(context.Background(), "cp", "--sparse=always", d.path(from), d.path(to)).CombinedOutput()
	if err != nil {
		return fmt.Errorf("cp: %w: %s", err, output)
	}
	return d.Grow(to, size)
}

// Free deletes data.
func (d Dir) Free(data sim.DataID) error { return unlessAbsent(os.Remove(d.path(data))) }

func unlessAbsent(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

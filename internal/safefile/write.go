// Package safefile writes, spools and locks files so that neither a crash nor a second process leaves one half made.
package safefile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// Write replaces a file with one that only its owner can read. Readers, and a crash, see all of it or none.
func Write(path string, data []byte) error {
	return WriteStream(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// WriteStream is Write for content that is too large for memory.
func WriteStream(path string, write func(io.Writer) error) error {
	return replace(path, func(file *os.File) error { return write(file) })
}

// Keep is Write for a file that running programs read. One that already holds data is left alone, and what root writes
// belongs to the directory's owner.
func Keep(path string, data []byte) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, data) {
		return nil
	}
	return replace(path, func(file *os.File) error {
		_, err := file.Write(data)
		return errors.Join(err, inheritOwner(file))
	})
}

// TemporaryPrefix starts the name of what a write to the file of this name leaves behind when it is killed.
func TemporaryPrefix(name string) string { return "." + name + ".tmp" }

// SyncDir makes the names in a directory outlast a crash.
func SyncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

func replace(path string, fill func(*os.File) error) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("writing %s: %w", path, err)
		}
	}()
	parent := filepath.Dir(path)
	file, err := os.CreateTemp(parent, TemporaryPrefix(filepath.Base(path)))
	if err != nil {
		return err
	}
	if err = errors.Join(fill(file), file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
		return err
	}
	return SyncDir(parent)
}

func inheritOwner(file *os.File) error {
	if os.Geteuid() != 0 {
		return nil
	}
	dir, err := os.Stat(filepath.Dir(file.Name()))
	if err != nil {
		return err
	}
	owner := dir.Sys().(*syscall.Stat_t)
	return file.Chown(int(owner.Uid), int(owner.Gid))
}

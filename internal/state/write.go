package state

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// WriteFile replaces a file with one that only its owner can read. Readers, and a crash, see all of it or none.
func WriteFile(path string, data []byte) error {
	return WriteStream(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// WriteStream is WriteFile for content that is too large for memory.
func WriteStream(path string, write func(io.Writer) error) error {
	if err := writeStream(path, write); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

func writeStream(path string, write func(io.Writer) error) error {
	parent := filepath.Dir(path)
	file, err := os.CreateTemp(parent, temporaryPrefix(filepath.Base(path)))
	if err != nil {
		return err
	}
	if err = errors.Join(write(file), file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
		return err
	}
	return syncDir(parent)
}

func syncDir(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

func temporaryPrefix(name string) string { return "." + name + ".tmp" }

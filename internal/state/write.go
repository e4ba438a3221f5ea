package state

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// WriteFile replaces a file with one that only its owner can read. Readers, and a crash, see all of it or none.
func WriteFile(path string, data []byte) error {
	if err := writeFile(path, data); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

func writeFile(path string, data []byte) error {
	parent := filepath.Dir(path)
	file, err := os.CreateTemp(parent, temporaryPrefix(filepath.Base(path)))
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
		return err
	}
	dir, err := os.Open(parent)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

func temporaryPrefix(name string) string { return "." + name + ".tmp" }

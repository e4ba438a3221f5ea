package nocloud

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/diskfs/go-diskfs/backend"
	"github.com/diskfs/go-diskfs/backend/file"
	"github.com/diskfs/go-diskfs/filesystem/iso9660"
)

const (
	label     = "cidata"
	blockSize = 2048
	// QEMU refuses a writable disk that is not a whole number of its storage's blocks.
	alignment = 4096
)

// writeISO returns a file system with the given files at its root. go-diskfs
// only packs a directory, so it is given blank files of the right sizes and the
// contents are filled in afterwards, in memory: not even a crash leaves a secret behind.
func writeISO(files map[string][]byte) (_ []byte, err error) {
	dir, err := os.MkdirTemp("", "moorage-seed-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	blank, err := os.Create(filepath.Join(dir, "blank.iso"))
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, blank.Close()) }()

	storage := file.New(blank, false)
	if err := layOut(storage, filepath.Join(dir, "root"), files); err != nil {
		return nil, fmt.Errorf("laying out the file system: %w", err)
	}
	image, err := os.ReadFile(blank.Name())
	if err != nil {
		return nil, err
	}
	if err := fillIn(image, storage, files); err != nil {
		return nil, fmt.Errorf("filling in the file system: %w", err)
	}
	padding := (alignment - len(image)%alignment) % alignment
	return append(image, make([]byte, padding)...), nil
}

func layOut(storage backend.Storage, root string, files map[string][]byte) error {
	if err := os.Mkdir(root, 0o700); err != nil {
		return err
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(root, name), make([]byte, len(content)), 0o600); err != nil {
			return err
		}
	}
	iso, err := iso9660.Create(storage, 0, 0, blockSize, root)
	if err != nil {
		return err
	}
	// The standard pads the label with spaces; left to itself go-diskfs uses NULs.
	return iso.Finalize(iso9660.FinalizeOptions{RockRidge: true, VolumeIdentifier: fmt.Sprintf("%-32s", label)})
}

func fillIn(image []byte, storage backend.Storage, files map[string][]byte) error {
	iso, err := iso9660.Read(storage, 0, 0, blockSize)
	if err != nil {
		return err
	}
	for name, content := range files {
		opened, err := iso.OpenFile(name, os.O_RDONLY)
		if err != nil {
			return err
		}
		extent, ok := opened.(*iso9660.File)
		if !ok || int(extent.Location())*blockSize+len(content) > len(image) {
			return fmt.Errorf("no room was left for %s", name)
		}
		copy(image[extent.Location()*blockSize:], content)
	}
	return nil
}

package kubeproc

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// stagedDir holds data that is to replace the control plane's, and replacedDir what it last replaced.
const stagedDir, replacedDir = "restored", "replaced"

// Stage leaves data for TakeStaged, beside a control plane that may be running. fill is given an empty directory, for
// RestoreSnapshot and the VersionFile.
func Stage(dir string, fill func(string) error) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	temporary, err := os.MkdirTemp(dir, "."+stagedDir)
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(temporary) }()
	if err := fill(temporary); err != nil {
		return err
	}
	if HasStaged(dir) {
		return fmt.Errorf("an earlier restore still waits in %s; see whether `moorage up` runs", filepath.Join(dir, stagedDir))
	}
	return os.Rename(temporary, filepath.Join(dir, stagedDir))
}

// HasStaged reports whether data waits for TakeStaged.
func HasStaged(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, stagedDir))
	return err == nil
}

// TakeStaged stops the programs in dir, and replaces their data with what was staged. It may be cut short and repeated.
func TakeStaged(dir string) error {
	if err := StopOrphans(dir); err != nil {
		return err
	}
	staged, replaced := filepath.Join(dir, stagedDir), filepath.Join(dir, replacedDir)
	exists := func(dir, name string) bool { _, err := os.Lstat(filepath.Join(dir, name)); return err == nil }
	if exists(staged, etcdData) && exists(dir, etcdData) {
		if err := errors.Join(os.RemoveAll(replaced), os.Mkdir(replaced, 0o700)); err != nil {
			return err
		}
	}
	for _, name := range []string{etcdData, VersionFile} {
		if !exists(staged, name) {
			continue
		}
		if exists(dir, name) && exists(dir, replacedDir) {
			if err := os.Rename(filepath.Join(dir, name), filepath.Join(replaced, name)); err != nil {
				return err
			}
		}
		if err := os.Rename(filepath.Join(staged, name), filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return os.RemoveAll(staged)
}

package state

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"moorage.dev/moorage/internal/safefile"
)

const (
	// restoringFile marks a directory that a backup is being unpacked into. It then becomes readOnlyFile, and holds the RestoreID.
	restoringFile = "restoring"
	readOnlyFile  = "read-only"
	// supersededFile holds why this directory must never run again.
	supersededFile = "superseded"
)

// Restore has unpack fill the plane's and the clusters' directories, which must be empty, and leaves the directory
// ReadOnly. If unpack fails, they are left empty.
func (d *Dir) Restore(unpack func() error) error {
	unlock, err := d.Lock()
	if err != nil {
		return err
	}
	defer unlock()
	if err := d.discardDemo(); err != nil {
		return err
	}
	if !d.has(restoringFile) {
		if found, err := d.data(); err != nil {
			return err
		} else if len(found) > 0 || d.has(supersededFile) {
			return fmt.Errorf("state directory %s already holds a Moorage, which a restore never overwrites; name a new or empty one with --state", d.root)
		}
	}
	if err := safefile.Write(d.join(restoringFile), []byte(rand.Text()+"\n")); err != nil {
		return err
	}
	if err := d.removeData(); err != nil {
		return err
	}
	if err := unpack(); err != nil {
		if leftover := d.removeData(); leftover != nil {
			return errors.Join(err, leftover)
		}
		return errors.Join(err, os.Remove(d.join(restoringFile)))
	}
	err = filepath.WalkDir(d.root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case entry != nil && entry.Name() == lostAndFound:
			return fs.SkipDir
		case err != nil || !entry.IsDir():
			return err
		}
		return safefile.SyncDir(path)
	})
	if err != nil {
		return err
	}
	return errors.Join(os.Rename(d.join(restoringFile), d.join(readOnlyFile)), safefile.SyncDir(d.root))
}

// data lists what the plane's and the clusters' directories hold. They themselves may be mount points.
func (d *Dir) data() (paths []string, _ error) {
	for _, dir := range []string{d.Plane(), d.Clusters()} {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if entry.Name() != lostAndFound {
				paths = append(paths, filepath.Join(dir, entry.Name()))
			}
		}
	}
	return paths, nil
}

func (d *Dir) removeData() error {
	paths, err := d.data()
	for _, path := range paths {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return err
}

// ReadOnly reports whether the directory was restored from a backup, and has not been resumed.
func (d *Dir) ReadOnly() bool { return d.has(readOnlyFile) }

// RestoreID tells a ReadOnly directory from every other copy of the same backup.
func (d *Dir) RestoreID() (string, error) {
	text, err := os.ReadFile(d.join(readOnlyFile))
	if id := strings.TrimSpace(string(text)); id != "" || err != nil {
		return id, err
	}
	return "", fmt.Errorf("%s is empty; restore the backup again, into another directory", d.join(readOnlyFile))
}

// Resume ends ReadOnly.
func (d *Dir) Resume() error {
	return errors.Join(os.Remove(d.join(readOnlyFile)), safefile.SyncDir(d.root))
}

// Supersede keeps the directory from ever running again, and returns the error that says so.
func (d *Dir) Supersede(why string) error {
	if err := safefile.Write(d.join(supersededFile), []byte(why+"\n")); err != nil {
		return fmt.Errorf("%s: %w", why, err)
	}
	return d.checkUsable()
}

func (d *Dir) checkUsable() error {
	if d.has(restoringFile) {
		return fmt.Errorf("state directory %s: a restore into it was cut short; run `moorage restore` again", d.root)
	}
	if !d.has(supersededFile) {
		return nil
	}
	why, _ := os.ReadFile(d.join(supersededFile)) // It only adds to the message.
	return fmt.Errorf("state directory %s is superseded: %s. To go back to this one, back it up and restore that into an empty directory", d.root, strings.TrimSpace(string(why)))
}

// has takes a marker that cannot be looked at to be there.
func (d *Dir) has(marker string) bool {
	_, err := os.Lstat(d.join(marker))
	return !errors.Is(err, fs.ErrNotExist)
}

package state

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"moorage.dev/moorage/internal/safefile"
)

// ErrLocked means that another `moorage up` runs on the directory.
var ErrLocked = errors.New("another `moorage up` is using it")

// Lock claims the directory for one `moorage up`, until unlock is called or the process dies.
func (d *Dir) Lock() (unlock func(), err error) {
	file, err := d.lock()
	if err != nil {
		return nil, fmt.Errorf("state directory %s: %w", d.root, err)
	}
	unlock = func() { safefile.Release(file) }
	if err := d.emptySpool(); err != nil {
		unlock()
		return nil, fmt.Errorf("state directory %s: %w", d.root, err)
	}
	return unlock, nil
}

// LockSimulator claims the files that describe a simulator, until unlock is called or the process dies.
func (d *Dir) LockSimulator() (unlock func(), err error) {
	file, err := safefile.TryLock(d.join("simulator.lock"))
	if errors.Is(err, safefile.ErrHeld) {
		return nil, fmt.Errorf("state directory %s: a simulator or a demo is using it; stop that one, or name another directory with --state", d.root)
	} else if err != nil {
		return nil, err
	}
	return func() { safefile.Release(file) }, nil
}

// InUse reports whether a `moorage up` has the directory, which it does from before it is ready until it has stopped.
func (d *Dir) InUse() bool {
	file, err := os.Open(d.join("lock"))
	if err != nil {
		return false
	}
	defer safefile.Release(file)
	return errors.Is(safefile.TryShare(file), safefile.ErrHeld)
}

func (d *Dir) lock() (*os.File, error) {
	path := d.join("lock")
	file, err := safefile.TryLock(path)
	for range 10 { // InUse holds the lock for an instant.
		if errors.Is(err, safefile.ErrHeld) {
			time.Sleep(10 * time.Millisecond)
			file, err = safefile.TryLock(path)
		}
	}
	if errors.Is(err, safefile.ErrHeld) {
		return nil, fmt.Errorf("%w%s; stop that one, or name another directory with --state", ErrLocked, holder(path))
	} else if err != nil {
		return nil, err
	}
	if err = file.Truncate(0); err == nil {
		_, err = fmt.Fprintln(file, os.Getpid())
	}
	if err != nil {
		safefile.Release(file)
		return nil, err
	}
	return file, nil
}

// holder names the process for a message. The file's content never decides who has the lock.
func holder(path string) string {
	text, _ := os.ReadFile(path)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil {
		return ""
	}
	return fmt.Sprintf(" (process %d)", pid)
}

// emptySpool removes what a killed process was downloading. The directory itself stays, as it may be a mount point.
func (d *Dir) emptySpool() error {
	entries, err := os.ReadDir(d.Spool())
	for _, entry := range entries {
		if entry.Name() != lostAndFound {
			err = errors.Join(err, os.RemoveAll(filepath.Join(d.Spool(), entry.Name())))
		}
	}
	return err
}

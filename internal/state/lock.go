package state

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// ErrLocked means that another `moorage up` runs on the directory.
var ErrLocked = errors.New("another `moorage up` is using it")

// Lock claims the directory for one `moorage up`, until unlock is called or the process dies.
func (d *Dir) Lock() (unlock func(), err error) {
	file, err := d.lock()
	if err != nil {
		return nil, fmt.Errorf("state directory %s: %w", d.root, err)
	}
	unlock = func() { release(file) }
	if err := d.emptySpool(); err != nil {
		unlock()
		return nil, fmt.Errorf("state directory %s: %w", d.root, err)
	}
	return unlock, nil
}

// LockSimulator claims the files that describe a simulator, until unlock is called or the process dies.
func (d *Dir) LockSimulator() (unlock func(), err error) {
	file, err := os.OpenFile(d.join("simulator.lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := flock(file, syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(fmt.Errorf("state directory %s: a simulator or a demo is using it; stop that one, or name another directory with --state", d.root), file.Close())
	}
	return func() { release(file) }, nil
}

// InUse reports whether a `moorage up` has the directory, which it does from before it is ready until it has stopped.
func (d *Dir) InUse() bool {
	file, err := os.Open(d.join("lock"))
	if err != nil {
		return false
	}
	defer release(file)
	return errors.Is(flock(file, syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

func (d *Dir) lock() (*os.File, error) {
	file, err := os.OpenFile(d.join("lock"), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	err = flock(file, syscall.LOCK_EX|syscall.LOCK_NB)
	for range 10 { // InUse holds the lock for an instant.
		if errors.Is(err, syscall.EWOULDBLOCK) {
			time.Sleep(10 * time.Millisecond)
			err = flock(file, syscall.LOCK_EX|syscall.LOCK_NB)
		}
	}
	if errors.Is(err, syscall.EWOULDBLOCK) {
		err = fmt.Errorf("%w%s; stop that one, or name another directory with --state", ErrLocked, holder(file))
	}
	if err == nil {
		err = file.Truncate(0)
	}
	if err == nil {
		_, err = fmt.Fprintln(file, os.Getpid())
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// holder names the process for a message. The file's content never decides who has the lock.
func holder(file *os.File) string {
	text, _ := io.ReadAll(io.LimitReader(file, 32))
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

// release unlocks explicitly, because a child between fork and exec shares the descriptor and would keep the lock.
func release(file *os.File) {
	_ = flock(file, syscall.LOCK_UN)
	_ = file.Close()
}

func flock(file *os.File, how int) error {
	for {
		if err := syscall.Flock(int(file.Fd()), how); !errors.Is(err, syscall.EINTR) {
			return os.NewSyscallError("flock", err)
		}
	}
}

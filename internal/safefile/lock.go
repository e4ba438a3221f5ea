package safefile

import (
	"errors"
	"os"
	"syscall"
)

// ErrHeld means that somebody else has the lock.
const ErrHeld = syscall.EWOULDBLOCK

// TryLock opens or creates a file and takes its lock, or fails with ErrHeld. The lock lasts until Release, or until the
// process dies.
func TryLock(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := flock(file, syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// Lock waits for the lock of an open file or directory.
func Lock(file *os.File) error { return flock(file, syscall.LOCK_EX) }

// TryShare keeps others from locking an open file, or fails with ErrHeld.
func TryShare(file *os.File) error { return flock(file, syscall.LOCK_SH|syscall.LOCK_NB) }

// Release unlocks and closes a file. Closing is not enough while some child, between fork and exec, shares the descriptor.
func Release(file *os.File) {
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

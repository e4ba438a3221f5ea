package sandbox

import (
	"os"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"
)

const threadNamespace = "/proc/thread-self/ns/net"

// isolated also takes the process out of reach of our terminal's signals.
func isolated() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWPID | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC, Setsid: true, Pdeathsig: unix.SIGKILL}
}

func newNamespace() (file *os.File, err error) {
	err = excursion(func() error {
		if err := unix.Unshare(unix.CLONE_NEWNET); err != nil {
			return err
		}
		file, err = os.Open(threadNamespace)
		return err
	})
	return file, err
}

func inNamespace(namespace *os.File, f func() error) error {
	return excursion(func() error {
		if err := enter(namespace); err != nil {
			return err
		}
		return f()
	})
}

func enter(namespace *os.File) error { return unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET) }

// excursion lends f a thread that it may move to another network namespace. A thread that cannot return is discarded.
func excursion(f func() error) error {
	result := make(chan error, 1)
	go func() {
		runtime.LockOSThread()
		home, err := os.Open(threadNamespace)
		if err == nil {
			err = f()
			if enter(home) == nil {
				runtime.UnlockOSThread()
			}
			_ = home.Close()
		}
		result <- err
	}()
	return <-result
}

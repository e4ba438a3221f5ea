package process

import (
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// attributes gives the program a session of its own. macOS has no parent-death signal.
func attributes(bool) *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// startTime returns when a process started, or os.ErrProcessDone.
func startTime(pid int) (string, error) {
	const zombie = 5 // SZOMB in sys/proc.h
	found, err := unix.SysctlKinfoProcSlice("kern.proc.pid", pid)
	if err != nil {
		return "", err
	}
	if len(found) == 0 || found[0].Proc.P_stat == zombie {
		return "", os.ErrProcessDone
	}
	return fmt.Sprint(found[0].Proc.P_starttime.Nano()), nil
}

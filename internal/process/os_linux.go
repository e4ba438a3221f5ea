package process

import (
	"bytes"
	"errors"
	"os"
	"syscall"
)

// attributes gives the program a session, and so a process group, of its own, out of reach of our terminal's signals.
func attributes(dieWithParent bool) *syscall.SysProcAttr {
	attr := &syscall.SysProcAttr{Setsid: true}
	if dieWithParent {
		attr.Pdeathsig = syscall.SIGKILL
	}
	return attr
}

// startTime returns the boot and the clock tick in which a process started, or os.ErrProcessDone.
func startTime(pid int) (string, error) {
	boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id")
	if err != nil {
		return "", err
	}
	fields, err := readStat(pid)
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ESRCH) {
		return "", os.ErrProcessDone
	} else if err != nil {
		return "", err
	}
	// A zombie holds its ports and files until its last other thread has gone.
	if fields[statState] == "Z" && fields[statThreads] == "1" {
		return "", os.ErrProcessDone
	}
	return string(bytes.TrimSpace(boot)) + "/" + fields[statStarted], nil
}

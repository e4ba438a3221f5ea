package process

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"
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
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, syscall.ESRCH) {
		return "", os.ErrProcessDone
	} else if err != nil {
		return "", err
	}
	// Fields of proc_pid_stat(5), counted from the one after the command's name, which may hold anything.
	const state, threads, started = 0, 17, 19
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= started {
		return "", fmt.Errorf("cannot read the state of process %d", pid)
	}
	// A zombie holds its ports and files until its last other thread has gone.
	if fields[state] == "Z" && fields[threads] == "1" {
		return "", os.ErrProcessDone
	}
	return string(bytes.TrimSpace(boot)) + "/" + fields[started], nil
}

package talosguest

import "syscall"

// diesWithParent also takes a program out of reach of our terminal's signals.
func diesWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: syscall.SIGKILL}
}

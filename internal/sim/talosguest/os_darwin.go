package talosguest

import "syscall"

func diesWithParent() *syscall.SysProcAttr { return nil }

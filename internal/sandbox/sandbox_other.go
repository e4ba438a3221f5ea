//go:build !linux

package sandbox

import (
	"errors"
	"syscall"
)

// Prepare does nothing here.
func Prepare(*syscall.SysProcAttr) {}

// Enter fails here.
func (Box) Enter() error { return errors.New("only Linux has namespaces") }

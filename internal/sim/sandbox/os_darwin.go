package sandbox

import (
	"errors"
	"os"
	"syscall"
)

func isolated() *syscall.SysProcAttr { return nil }

func newNamespace() (*os.File, error) { return nil, errors.ErrUnsupported }

func inNamespace(*os.File, func() error) error { return errors.ErrUnsupported }

package kubeproc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"

	"moorage.dev/moorage/internal/sandbox"
)

// ErrInconclusive means that CanConfine could not try, as when the machine is short of memory or space.
var ErrInconclusive = errors.New("the test of confinement did not run")

// namespaceRefusals are how a kernel says that it makes no namespaces for us. ENOSPC is a limit of zero.
var namespaceRefusals = []syscall.Errno{syscall.EPERM, syscall.EACCES, syscall.EINVAL, syscall.ENOSYS, syscall.ENOSPC, syscall.EUSERS}

var thisMachine confinementVerdict

// CanConfine returns why Config.Confine does not work on this machine, if it does not. Any answer but ErrInconclusive
// stands for the life of the process.
func CanConfine() error { return thisMachine.get() }

type confinementVerdict struct {
	mu       sync.Mutex
	settled  bool
	obstacle error
}

func (v *confinementVerdict) get() error {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.settled {
		v.obstacle = tryConfinement()
		v.settled = !errors.Is(v.obstacle, ErrInconclusive)
	}
	return v.obstacle
}

func tryConfinement() error {
	dir, err := os.MkdirTemp("", "moorage-probe")
	if err != nil {
		return fmt.Errorf("%w: %w", ErrInconclusive, err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		return fmt.Errorf("%w: %w", ErrInconclusive, err)
	}
	probe := exec.CommandContext(context.Background(), executable, probeArgument, dir)
	probe.SysProcAttr = &syscall.SysProcAttr{}
	sandbox.Prepare(probe.SysProcAttr)
	output, err := probe.CombinedOutput()
	errno, _ := errors.AsType[syscall.Errno](err)
	switch {
	case err == nil, slices.Contains(namespaceRefusals, errno):
		return err
	case probe.ProcessState.ExitCode() == 1: // its own report, and not a crash or a kill
		return fmt.Errorf("%s (%w)", strings.TrimSpace(string(output)), err)
	}
	return fmt.Errorf("%w: %w", ErrInconclusive, err)
}

func runProbe(dir string) error { return sandbox.Box{Dir: dir, UID: firstUID}.Enter() }

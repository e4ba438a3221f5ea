// Package sandbox runs programs in Linux namespaces and cgroups of their own.
//
// Nothing that it makes outlasts this process, even one that is killed: namespaces have no name, programs die with
// their parent, and a janitor removes cgroups and directories.
package sandbox

import (
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
)

// joinScript enters the cgroups before "--" and then unshares, so that they become the sandbox's root cgroups.
const joinScript = `while [ "$1" != -- ]; do echo 0 >"$1/cgroup.procs"; shift; done; shift; exec unshare --mount --cgroup "$@"`

//go:embed enter.sh
var enterScript string

// Check says why this machine cannot run sandboxes, or lacks one of the programs.
func Check(programs ...string) error {
	if runtime.GOOS != "linux" || os.Geteuid() != 0 {
		return errors.New("real guests need root on Linux")
	}
	for _, name := range append([]string{"unshare", "mount", "find", "ip"}, programs...) {
		if _, err := exec.LookPath(name); err != nil {
			return fmt.Errorf("real guests need %s, which is not on PATH; docs/e2e.md lists the packages", name)
		}
	}
	probe, err := newNamespace()
	if err != nil {
		return fmt.Errorf("real guests need namespaces, which this root cannot make: %w", err)
	}
	return probe.Close()
}

// Command is a sandbox's first process. The others end with it.
type Command struct {
	Args []string
	// Dir and Env are as in exec.Cmd.
	Dir string
	Env []string
	// Output gets stdout and stderr.
	Output io.Writer
}

// Run runs a command on this network, with its own processes, mounts, host name, IPC and cgroups.
// It kills the command when ctx ends, and returns once nothing is left of it.
func (n *Network) Run(ctx context.Context, command Command) (err error) {
	groups, err := planCgroups("moorage-sim-" + rand.Text()[:10])
	if err != nil {
		return err
	}
	remove, err := RemoveLater(groups...)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, remove()) }()
	for _, group := range groups {
		if err := makeCgroup(group); err != nil {
			return err
		}
	}
	args := slices.Concat([]string{"-ec", joinScript, "join"}, groups, []string{"--", "sh", "-ec", enterScript, "enter"}, command.Args)
	cmd := exec.CommandContext(ctx, "sh", args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = command.Dir, command.Env, command.Output, command.Output
	cmd.SysProcAttr = isolated()
	return n.do(cmd.Run)
}

package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// janitorScript waits until its input closes. It keeps trying for a minute, since a cgroup outlasts its last process.
const janitorScript = `trap '' HUP INT TERM
read -r _
tries=600
for path; do
	until find "$path" -xdev -delete; [ ! -e "$path" ]; do
		[ $((tries -= 1)) -gt 0 ] || exit 1
		sleep 0.1
	done
done`

// RemoveLater removes directories or cgroups, with all that is in them, when remove is called or this process dies.
func RemoveLater(paths ...string) (remove func() error, err error) {
	janitor := exec.CommandContext(context.Background(), "sh", append([]string{"-c", janitorScript, "janitor"}, paths...)...)
	janitor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	lifeline, err := janitor.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := janitor.Start(); err != nil {
		return nil, err
	}
	return func() error {
		_ = lifeline.Close()
		if err := janitor.Wait(); err != nil {
			return fmt.Errorf("could not remove all of %v: %w", paths, err)
		}
		return nil
	}, nil
}

// TempDir makes a directory that goes when remove is called or this process dies.
func TempDir() (dir string, remove func() error, err error) {
	if dir, err = os.MkdirTemp("", "moorage-sim-"); err != nil {
		return "", nil, err
	}
	if remove, err = RemoveLater(dir); err != nil {
		_ = os.Remove(dir)
	}
	return dir, remove, err
}

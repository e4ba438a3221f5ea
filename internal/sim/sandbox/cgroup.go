package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

const cgroupRoot = "/sys/fs/cgroup"

// planCgroups returns the directory that a new cgroup would have in each hierarchy. In version 1 it is below our own,
// and so within our limits. In version 2 ours cannot pass controllers on, because it has a process.
func planCgroups(name string) ([]string, error) {
	memberships, err := os.ReadFile("/proc/self/cgroup")
	if err != nil {
		return nil, err
	}
	var dirs []string
	for line := range strings.Lines(string(memberships)) {
		if fields := strings.SplitN(strings.TrimSpace(line), ":", 3); len(fields) == 3 && fields[1] != "" {
			dirs = append(dirs, filepath.Join(cgroupRoot, strings.TrimPrefix(fields[1], "name="), fields[2], name))
		}
	}
	if dirs == nil {
		dirs = []string{filepath.Join(cgroupRoot, name)}
	}
	return dirs, nil
}

func makeCgroup(dir string) error {
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	// A new cpuset has no CPUs and no memory, and so takes no process.
	for _, name := range []string{"cpuset.cpus", "cpuset.mems"} {
		inherited, err := os.ReadFile(filepath.Join(filepath.Dir(dir), name))
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), inherited, 0o644)
		}
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
	}
	return nil
}

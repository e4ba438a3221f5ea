package e2e

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// machineState is what a guest could leave changed.
type machineState struct {
	Links, Cgroups, Scratch, Loops []string
	Files                          map[string]string
}

func observeMachine(t *testing.T) machineState {
	t.Helper()
	glob := func(pattern string) []string {
		paths, err := filepath.Glob(pattern)
		require.NoError(t, err)
		return paths
	}
	state := machineState{
		Cgroups: append(glob("/sys/fs/cgroup/moorage-sim-*"), glob("/sys/fs/cgroup/*/moorage-sim-*")...),
		Scratch: glob(filepath.Join(os.TempDir(), "moorage-sim-*")), Files: map[string]string{},
	}
	for _, path := range glob("/sys/block/loop*/loop/backing_file") {
		// Other programs' devices come and go.
		if file, _ := os.ReadFile(path); strings.HasPrefix(string(file), os.TempDir()+"/") {
			state.Loops = append(state.Loops, string(file))
		}
	}
	links, err := net.Interfaces()
	require.NoError(t, err)
	for _, link := range links {
		state.Links = append(state.Links, link.Name)
	}
	for _, path := range []string{
		"/proc/self/mountinfo", "/proc/sys/vm/overcommit_memory", "/proc/sys/vm/panic_on_oom", "/proc/sys/kernel/panic",
		"/proc/sys/kernel/panic_on_oops", "/proc/sys/kernel/keys/root_maxkeys", "/proc/sys/kernel/keys/root_maxbytes",
		"/sys/module/nf_conntrack/parameters/hashsize",
	} {
		text, _ := os.ReadFile(path) // One that is missing must stay so.
		state.Files[path] = string(text)
	}
	return state
}

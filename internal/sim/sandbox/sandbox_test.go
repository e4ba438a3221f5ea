package sandbox

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/testkit"
)

const envOwner = "SANDBOX_TEST_OWNER"

// TestMain can act as a simulator: it runs a sandbox, which makes a cgroup and an orphan and says where it is.
func TestMain(m *testing.M) {
	if os.Getenv(envOwner) == "" {
		os.Exit(m.Run())
	}
	network, err := NewNetwork()
	if err != nil {
		panic(err)
	}
	dir, _, err := TempDir()
	if err != nil {
		panic(err)
	}
	const script = `touch file; mkdir "$(dirname "$(find /sys/fs/cgroup -name cgroup.procs | head -n 1)")/inner"; setsid sleep 600 &
		echo "$PWD $$"; wait`
	panic(network.Run(context.Background(), Command{Args: []string{"sh", "-ec", script}, Dir: dir, Output: os.Stdout}))
}

func needSandboxes(t *testing.T) {
	if err := Check(); err != nil {
		testkit.Missing(t, "%v", err)
	}
}

func TestNothingOutlastsAKilledOwner(t *testing.T) {
	needSandboxes(t)
	owner := exec.CommandContext(t.Context(), os.Args[0])
	owner.Env, owner.Stderr = append(os.Environ(), envOwner+"=true"), os.Stderr
	output, err := owner.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, owner.Start())
	line, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)
	dir, pid, _ := strings.Cut(strings.TrimSpace(line), " ")
	require.Equal(t, "1", pid, line)

	// A cgroup cannot go while it has a process, so these stand for the processes too.
	left := append(cgroupsOfProcessesIn(t, dir), dir)
	require.Greater(t, len(left), 1)
	for _, path := range left {
		require.DirExists(t, path)
	}
	require.NoError(t, owner.Process.Kill())
	require.Error(t, owner.Wait())
	testkit.Eventually(t, func() error {
		for _, path := range left {
			if _, err := os.Stat(path); err == nil {
				return fmt.Errorf("%s is left", path)
			}
		}
		return nil
	})
}

func cgroupsOfProcessesIn(t *testing.T, dir string) []string {
	links, err := filepath.Glob("/proc/[0-9]*/cwd")
	require.NoError(t, err)
	for _, link := range links {
		if cwd, _ := os.Readlink(link); cwd == dir {
			memberships, err := os.ReadFile(filepath.Join(filepath.Dir(link), "cgroup"))
			require.NoError(t, err)
			groups, err := planCgroups(regexp.MustCompile(`moorage-sim-\w+`).FindString(string(memberships)))
			require.NoError(t, err)
			return groups
		}
	}
	return nil
}

func TestANewNetworkLeadsNowhere(t *testing.T) {
	needSandboxes(t)
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer func() { _ = listener.Close() }()
	address := netip.MustParseAddrPort(listener.Addr().String())
	network, err := NewNetwork()
	require.NoError(t, err)
	defer func() { assert.NoError(t, network.Close()) }()

	_, err = network.Dial(t.Context(), address)
	assert.ErrorIs(t, err, syscall.ECONNREFUSED)
	var links strings.Builder
	require.NoError(t, network.Run(t.Context(), Command{Args: []string{"ls", "/sys/class/net"}, Output: &links}))
	assert.Equal(t, "lo\n", links.String())
	conn, err := (*Network)(nil).Dial(t.Context(), address)
	require.NoError(t, err, "this process is where it was")
	assert.NoError(t, conn.Close())
}

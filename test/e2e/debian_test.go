package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/sim/fabric"
	"moorage.dev/moorage/internal/sim/nsguest"
	"moorage.dev/moorage/internal/sim/sandbox"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/rig"
)

const hostAddress = "198.18.0.2"

// debianHost stands for a Proxmox host, with systemd. It has the shell's directory at /srv.
type debianHost struct{ *rig.Shell }

// wireHost returns a network for the host, with a cable to the test's own.
func wireHost(sh *rig.Shell) *sandbox.Network {
	network, err := sandbox.NewNetwork()
	require.NoError(sh.T, err)
	sh.Run(fmt.Sprintf("ip link add pve1 up type veth peer name eth0 netns %s; ip address add %s/30 dev pve1", network.Path(), fabric.MachineAddress))
	sh.T.Cleanup(func() {
		sh.Run("ip link del pve1")
		assert.NoError(sh.T, network.Close())
	})
	require.NoError(sh.T, network.IP("address add "+hostAddress+"/30 dev eth0", "link set eth0 up"))
	return network
}

func bootHost(sh *rig.Shell, network *sandbox.Network) debianHost {
	ctx, cancel := context.WithCancel(context.Background())
	host, ended := debianHost{sh}, make(chan error, 1)
	go func() {
		ended <- nsguest.Host{Name: "pve1", MemoryMiB: 8192, Shared: sh.Dir, Console: os.Stdout}.Run(ctx, network)
	}()
	sh.T.Cleanup(func() {
		cancel()
		if err := <-ended; sh.T.Failed() {
			log, _ := os.ReadFile(filepath.Join(sh.Dir, "services.log"))
			sh.T.Logf("the host ended with %v; its services said:\n%s", err, log[max(0, len(log)-12<<10):])
		}
	})
	testkit.Eventually(sh.T, func() error {
		require.Empty(sh.T, ended, "the host did not boot")
		_, err := host.try("true")
		return err
	})
	return host
}

func (h debianHost) try(script string) (string, error) {
	const succeeded = "\nsucceeded\n"
	conn, err := new(net.Dialer).DialContext(h.T.Context(), "unix", filepath.Join(h.Dir, "shell.sock"))
	if err != nil {
		return "", err
	}
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Now().Add(3 * time.Minute))
	if _, err := fmt.Fprintf(conn, "(%s\n) </dev/null && printf '%s'; exit\n", script, succeeded); err != nil {
		return "", err
	}
	said, err := io.ReadAll(conn)
	output, ok := strings.CutSuffix(string(said), succeeded)
	if !ok {
		return output, errors.Join(err, fmt.Errorf("%s failed:\n%s", script, output))
	}
	return output, nil
}

func (h debianHost) run(script string) string {
	h.T.Helper()
	output, err := h.try(script)
	require.NoError(h.T, err)
	return output
}

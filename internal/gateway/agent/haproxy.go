package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"moorage.dev/moorage/internal/gateway/protocol"
)

// installHAProxy waits for the lock because a new guest runs its own upgrades. After an installation that was cut
// short, apt refuses to work until dpkg has finished it.
const installHAProxy = `export DEBIAN_FRONTEND=noninteractive
dpkg --configure -a || true
apt-get -q update
apt-get -q -y -o DPkg::Lock::Timeout=120 install --no-install-recommends haproxy`

// haproxy keeps the daemon, which outlasts this program so that an update cuts no connection.
type haproxy struct {
	// dir is emptied by a reboot.
	dir string
}

func (h haproxy) path(name string) string { return filepath.Join(h.dir, "haproxy."+name) }

// ensure leaves a daemon that already serves these balancers alone.
func (h haproxy) ensure(ctx context.Context, balancers []protocol.Balancer) error {
	pid := h.running()
	if len(balancers) == 0 {
		if pid == 0 {
			return nil
		}
		return errors.Join(syscall.Kill(pid, syscall.SIGTERM), os.Remove(h.path("pid")))
	}
	config := []byte(haproxyConfig(balancers, h.path("sock")))
	if current, _ := os.ReadFile(h.path("cfg")); pid != 0 && bytes.Equal(current, config) {
		return nil
	}
	if _, err := exec.LookPath("haproxy"); err != nil {
		if err := run(ctx, 10*time.Minute, "sh", "-ec", installHAProxy); err != nil {
			return fmt.Errorf("the image lacks haproxy, and apt cannot install it; open a way to Debian's mirrors, or use an image that has it: %w", err)
		}
	}
	if err := os.WriteFile(h.path("next"), config, 0o600); err != nil {
		return err
	}
	args := []string{"-D", "-f", h.path("next"), "-p", h.path("pid")}
	if pid != 0 {
		args = append(args, "-x", h.path("sock"), "-sf", strconv.Itoa(pid))
	}
	if err := run(ctx, time.Minute, "haproxy", args...); err != nil {
		return fmt.Errorf("starting haproxy: %w", err)
	}
	return os.Rename(h.path("next"), h.path("cfg"))
}

// running returns the daemon's process id, or 0.
func (h haproxy) running() int {
	text, _ := os.ReadFile(h.path("pid"))
	pid, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	// The id may have gone to another program. A process that has ended has no command line.
	if command, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)); !bytes.Contains(command, []byte(h.path("pid"))) {
		return 0
	}
	return pid
}

// balance is apart from routing, which must not wait for a package mirror.
func (a *agent) balance(ctx context.Context) {
	daemon := haproxy{dir: a.RunDir}
	var served *protocol.Config
	var failedAt time.Time
	for sleep(ctx, checkInterval) {
		config := a.config.Load()
		// Until forwarding is set up, HAProxy could not listen on an address that the gateway does not hold.
		if s, _ := a.current(); config == nil || s.routed != config.Version {
			continue
		}
		healthy := failedAt.IsZero() && (len(config.Balancers) == 0 || daemon.running() != 0)
		if config == served && (healthy || time.Since(failedAt) < retryInterval) {
			continue
		}
		err := daemon.ensure(ctx, config.Balancers)
		if served, failedAt = config, (time.Time{}); err != nil {
			failedAt = time.Now()
		}
		a.update(func(s *status) { s.balanced, s.BalancingError = config.Version, text(err) })
	}
}

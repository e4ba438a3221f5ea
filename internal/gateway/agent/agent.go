// Package agent is `moorage gateway`: the router, NAT and load balancer of one VPC, inside a guest.
//
// It undoes nothing when it ends, so the kernel and HAProxy go on forwarding across an update.
package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"moorage.dev/moorage/internal/gateway/protocol"
	"moorage.dev/moorage/internal/safefile"
)

const (
	checkInterval = 250 * time.Millisecond
	// retryInterval follows a failure to start HAProxy or to fetch the program.
	retryInterval = 15 * time.Second
)

// Options says where a gateway keeps things. The seed's launcher passes them.
type Options struct {
	// Identity is the file from the seed.
	Identity string
	// DataDir lasts across reboots, and RunDir does not.
	DataDir, RunDir string
	// Program is the digest of the running program, and Installer the command that makes another digest the next to run.
	Program, Installer string
	Log                *slog.Logger
}

type agent struct {
	Options
	config atomic.Pointer[protocol.Config]

	mu     sync.Mutex
	status status
	// changed is closed, and replaced, when status changes.
	changed chan struct{}
}

// status has the versions of the Config that each part last acted on.
type status struct {
	protocol.Report
	routed, balanced string
}

// Run serves until ctx ends, or until a newer program is installed for the service manager to start.
func Run(ctx context.Context, options Options) error {
	a := &agent{Options: options, changed: make(chan struct{})}
	plane, err := dialPlane(options.Identity)
	if err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(a.DataDir, 0o700), os.MkdirAll(a.RunDir, 0o700)); err != nil {
		return err
	}
	if err := a.load(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		a.Log.Warn("Cannot read the saved configuration, so waiting for the management plane", "error", err)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return a.route(ctx) })
	group.Go(func() error { return a.upgrade(ctx) })
	group.Go(func() error { a.balance(ctx); return nil })
	group.Go(func() error { a.follow(ctx, plane); return nil })
	if err := group.Wait(); !errors.Is(err, errUpdated) {
		return err
	}
	return nil
}

func (a *agent) configPath() string { return filepath.Join(a.DataDir, "config.json") }

func (a *agent) load() error {
	saved, err := os.ReadFile(a.configPath())
	if err != nil {
		return err
	}
	config := &protocol.Config{}
	if err := json.Unmarshal(saved, config); err != nil {
		return err
	}
	config.Program = "" // Only the plane's word counts, since it has only its own to give.
	a.config.Store(config)
	return nil
}

// accept puts a Config in force even if it cannot be saved.
func (a *agent) accept(config *protocol.Config) error {
	a.config.Store(config)
	saved, err := json.Marshal(config)
	if err == nil {
		err = safefile.Write(a.configPath(), saved)
	}
	if err != nil {
		return fmt.Errorf("saving the configuration for the next boot: %w", err)
	}
	return nil
}

func (a *agent) current() (status, <-chan struct{}) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.status, a.changed
}

func (a *agent) update(change func(*status)) {
	a.mu.Lock()
	defer a.mu.Unlock()
	before, s := a.status, &a.status
	if change(s); s.routed == s.balanced {
		s.Version = s.routed
	}
	if s.Report != before.Report {
		a.Log.Info("Gateway", "configuration", s.Version, "holding", s.Holding, "routingError", s.RoutingError, "balancingError", s.BalancingError)
		close(a.changed)
		a.changed = make(chan struct{})
	}
}

func text(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// run returns an error with the end of what the program printed.
func run(ctx context.Context, limit time.Duration, program string, args ...string) error {
	const shown = 400
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.WaitDelay = time.Second
	output, err := cmd.CombinedOutput()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return fmt.Errorf("%w: %s", err, strings.Join(strings.Fields(string(output[max(0, len(output)-shown):])), " "))
}

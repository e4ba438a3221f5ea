// Package e2e runs the moorage binary with real kubelets as the simulator's guests. See docs/e2e.md.
package e2e

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/kubeproc"
	"moorage.dev/moorage/internal/sim/sandbox"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/rig"
)

const (
	// envGuests picks the tests: those for guests in "namespaces", or in "qemu".
	envGuests = "MOORAGE_E2E"
	// envHold keeps a failed test's cluster running.
	envHold = "MOORAGE_E2E_HOLD"
	// envIsolated marks the copy of this program that runs them, and has the path of its network namespace.
	envIsolated = "MOORAGE_E2E_ISOLATED"
)

func TestMain(m *testing.M) {
	kubeproc.RunChild()
	if os.Getenv(envGuests) == "" || os.Getenv(envIsolated) != "" || sandbox.Check() != nil {
		rig.Main(m)
	}
	if err := runIsolated(); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

// runIsolated runs the tests again in a sandbox. They have no network but their own, and nothing outlasts them.
func runIsolated() (err error) {
	network, err := sandbox.NewNetwork()
	if err != nil {
		return err
	}
	temp, remove, err := sandbox.TempDir()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, remove(), network.Close()) }()
	// Control planes run as other users.
	if err := os.Chmod(temp, 0o711); err != nil {
		return err
	}
	return network.Run(context.Background(), sandbox.Command{
		// The shell stays, to reap orphans.
		Args:   append([]string{"sh", "-c", `"$@"; exit`, "init"}, os.Args...),
		Env:    append(os.Environ(), envIsolated+"="+network.Path(), "TMPDIR="+temp),
		Output: os.Stdout,
	})
}

// needGuests skips a test unless its kind of guest was asked for, and requires that it leave the machine as it was.
func needGuests(t *testing.T, kind string, check func() error) {
	t.Helper()
	if os.Getenv(envGuests) != kind {
		t.Skipf("this test runs with %s=%s, which `make e2e` and `make e2e-qemu` set", envGuests, kind)
	}
	if err := check(); err != nil {
		testkit.Missing(t, "%v", err)
	}
	before := observeMachine(t)
	require.Equal(t, []string{"lo"}, before.Links, "the test must have a network of its own")
	t.Cleanup(func() { assert.Equal(t, before, observeMachine(t)) })
}

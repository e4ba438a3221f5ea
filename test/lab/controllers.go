package lab

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	ctrl "sigs.k8s.io/controller-runtime"

	"moorage.dev/moorage/internal/cluster"
	"moorage.dev/moorage/internal/image"
	"moorage.dev/moorage/internal/ipam"
	"moorage.dev/moorage/internal/machine"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
)

// MachineControllers adds the controllers that it takes to make a machine.
func MachineControllers(t testing.TB, mgr ctrl.Manager, sites *site.Registry) error {
	c, live := mgr.GetClient(), mgr.GetAPIReader()
	return errors.Join(
		(&site.Reconciler{Client: c, Sites: sites}).SetupWithManager(mgr),
		(&tenant.Reconciler{Client: c, APIReader: live, Sites: sites}).SetupWithManager(mgr),
		(&image.Reconciler{Client: c, APIReader: live, Sites: sites, SpoolDir: t.TempDir()}).SetupWithManager(mgr),
		(&ipam.Reconciler{Client: c, APIReader: live}).SetupWithManager(mgr),
		(&machine.Reconciler{Client: c, APIReader: live, Sites: sites}).SetupWithManager(mgr),
		(&cluster.Reconciler{Client: c, APIReader: live, Sites: sites}).SetupWithManager(mgr),
	)
}

// RunManager runs the manager that build makes until the test ends. What build asks to have cleaned up outlasts it.
func RunManager(t testing.TB, build func(context.Context) (ctrl.Manager, error)) {
	t.Helper()
	ctx, stop := context.WithCancel(context.Background())
	mgr, err := build(ctx)
	var running errgroup.Group
	t.Cleanup(func() { stop(); assert.NoError(t, running.Wait()) })
	require.NoError(t, err)
	running.Go(func() error { return mgr.Start(ctx) })
}

package lab

import (
	"errors"
	"testing"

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

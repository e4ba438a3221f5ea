// Package provider tests the Proxmox controllers as they run: under one manager, woken only by their own watches and
// retries. Each scenario has a simulated site of its own.
package provider

import (
	"errors"
	"testing"

	ctrl "sigs.k8s.io/controller-runtime"

	"moorage.dev/moorage/internal/apps"
	"moorage.dev/moorage/internal/network"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/test/lab"
)

// parallelScenarios is above the number of cores because a scenario mostly waits for the next poll.
const parallelScenarios = 16

func TestMain(m *testing.M) { planetest.Main(m) }

type scenario struct {
	name string
	sim  sim.Options
	run  func(*scene)
}

var version8 = sim.Options{Topology: sim.Topology{Version: 8}}

func TestProvider(t *testing.T) {
	planetest.Shared(t).Manager(t, func(mgr ctrl.Manager) error {
		return lab.MachineControllers(t, mgr, site.NewRegistry(mgr.GetClient()))
	})
	subtests := lab.SideBySide(t).AtMost(parallelScenarios)
	for _, scenarios := range [][]scenario{outages, lives, scheduling, addresses, hardware, quotas, faults, deletions, creations, images, tenants, rotations, uninstalls} {
		for _, sc := range scenarios {
			subtests.Run(sc.name, func(t *testing.T) {
				s := &scene{lab.New(t, sc.sim)}
				sc.run(s)
				s.tearDown()
			})
		}
	}
	subtests.Wait()
}

// networkControllers adds those of machines, zones and VPCs.
func networkControllers(t *testing.T, mgr ctrl.Manager) error {
	c, live := mgr.GetClient(), mgr.GetAPIReader()
	sites := site.NewRegistry(c)
	return errors.Join(
		lab.MachineControllers(t, mgr, sites),
		(&network.Reconciler{Client: c, APIReader: live, Sites: sites}).SetupWithManager(mgr),
		(&apps.VPCReconciler{Client: c, APIReader: live}).SetupWithManager(mgr),
	)
}

// Package provider tests the Proxmox controllers as they run: under one manager, woken only by their own watches and
// retries. Each scenario has a simulated site of its own.
package provider

import (
	"testing"

	"golang.org/x/sync/errgroup"
	ctrl "sigs.k8s.io/controller-runtime"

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

func TestProvider(t *testing.T) {
	planetest.Shared(t).Manager(t, func(mgr ctrl.Manager) error {
		return lab.MachineControllers(t, mgr, site.NewRegistry(mgr.GetClient()))
	})
	var group errgroup.Group
	group.SetLimit(parallelScenarios)
	for _, scenarios := range [][]scenario{outages, lives, scheduling, addresses, hardware, placements, faults, deletions, creations, images, tenants, rotations, uninstalls} {
		for _, sc := range scenarios {
			group.Go(func() error {
				t.Run(sc.name, func(t *testing.T) {
					s := &scene{lab.New(t, sc.sim)}
					sc.run(s)
					s.tearDown()
				})
				return nil
			})
		}
	}
	_ = group.Wait() // Failures are the subtests'.
}

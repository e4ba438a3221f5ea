// Package ledger tests the CSI service, the ledger's controllers and `moorage volumes` together, under one manager.
// Each scenario has a simulated site of its own, and ends with no disk harmed while in use.
package ledger

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	ctrl "sigs.k8s.io/controller-runtime"

	"moorage.dev/moorage/internal/broker"
	"moorage.dev/moorage/internal/csi"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/volume"
	"moorage.dev/moorage/test/lab"
)

// parallelScenarios is above the number of cores because a scenario mostly waits for the next poll.
const parallelScenarios = 12

func TestMain(m *testing.M) { planetest.Main(m) }

type scenario struct {
	name    string
	latency sim.Latency
	run     func(*scene)
}

func startManager(t *testing.T) *csi.Service {
	service := &csi.Service{}
	planetest.Shared(t).Manager(t, func(mgr ctrl.Manager) error {
		c, live := mgr.GetClient(), mgr.GetAPIReader()
		sites := site.NewRegistry(c)
		service.Client, service.APIReader, service.Sites = c, live, sites
		return errors.Join(
			lab.MachineControllers(t, mgr, sites),
			(&volume.Reconciler{Client: c, APIReader: live, Sites: sites, References: broker.References}).SetupWithManager(mgr),
			service.SetupWithManager(mgr),
		)
	})
	return service
}

func TestLedger(t *testing.T) {
	service := startManager(t)
	subtests := lab.SideBySide(t).AtMost(parallelScenarios)
	for _, scenarios := range [][]scenario{failureCases, safety, tenancy, commands, drains, fences, otherGuests, backups, storages()} {
		for _, sc := range scenarios {
			subtests.Run(sc.name, func(t *testing.T) {
				s := newScene(lab.New(t, sim.Options{Topology: topology(), Latency: sc.latency}), service)
				sc.run(s)
				assert.NoError(t, s.NoIncident())
			})
		}
	}
	subtests.Wait()
}

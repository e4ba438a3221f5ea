// Package soak runs several tenants on one simulated site, under the controllers as they run in a manager: at random
// and through faults (the soak), and with one tenant flooding (fairness).
package soak

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/volume"
	"moorage.dev/moorage/test/lab"
)

const (
	seedsVariable = "MOORAGE_SOAK_SEEDS"
	defaultSeeds  = "1-4"
	// parallelSeeds is above the number of cores because a run mostly waits for retries.
	parallelSeeds = 20
)

func TestMain(m *testing.M) { planetest.Main(m) }

// moorage is the running controllers.
type moorage struct {
	cache client.Reader
	sites *site.Registry
}

func startMoorage(t *testing.T) (m moorage) {
	planetest.Shared(t).Manager(t, func(mgr ctrl.Manager) error {
		c, live := mgr.GetClient(), mgr.GetAPIReader()
		m = moorage{cache: c, sites: site.NewRegistry(c)}
		return errors.Join(
			lab.MachineControllers(t, mgr, m.sites),
			(&volume.Reconciler{Client: c, APIReader: live, Sites: m.sites}).SetupWithManager(mgr),
		)
	})
	return m
}

func TestSoak(t *testing.T) {
	seeds := cmp.Or(os.Getenv(seedsVariable), defaultSeeds)
	from, to, _ := strings.Cut(seeds, "-")
	first, firstErr := strconv.ParseUint(from, 10, 32)
	last, lastErr := strconv.ParseUint(cmp.Or(to, from), 10, 32)
	require.True(t, firstErr == nil && lastErr == nil && first <= last, "%s is %q; give a seed such as 7, or a range such as 1-200", seedsVariable, seeds)

	m := startMoorage(t)
	var group errgroup.Group
	group.SetLimit(parallelSeeds)
	for seed := first; seed <= last; seed++ {
		group.Go(func() error {
			t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { soak(t, m, seed) })
			return nil
		})
	}
	_ = group.Wait() // Failures are the subtests'.
}

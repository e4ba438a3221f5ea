package e2e

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/sim/fabric"
	"moorage.dev/moorage/internal/sim/nsguest"
	"moorage.dev/moorage/test/rig"
)

const (
	tenant     = "acme"
	management = `kubectl --kubeconfig "$MOORAGE_STATE/kubeconfig" -n ` + tenant + " "
)

// startSite runs Moorage with one tenant, on a simulator whose guests are real kubelets in namespaces.
func startSite(t *testing.T) (*rig.Shell, *nsguest.Guests) {
	t.Helper()
	needGuests(t, "namespaces", nsguest.Check)
	sh := rig.NewShell(t)
	consoles, err := os.Create(filepath.Join(sh.Dir, "consoles.log"))
	require.NoError(t, err)
	log := logr.FromSlogHandler(slog.NewTextHandler(consoles, &slog.HandlerOptions{Level: slog.LevelDebug}))
	guests, err := nsguest.New(t.Context(), nsguest.Options{Topology: sim.DefaultTopology(), Log: log})
	require.NoError(t, err)
	t.Cleanup(func() {
		guests.Close()
		assert.NoError(t, consoles.Close())
		assert.Empty(t, sh.Run("grep level=ERROR consoles.log || true"), "the hypervisor's own failures")
		logIfFailed(t, "the guests' consoles", sh.Run("cat consoles.log"))
	})
	startMoorage(sh, guests)
	return sh, guests
}

// startMoorage connects a simulator, in which no volume may come to harm. Charts and images come from the test.
func startMoorage(sh *rig.Shell, guests sim.DiskHypervisor) {
	sh.T.Helper()
	simulator := sh.StartSite(sim.Options{Guests: guests})
	sh.T.Cleanup(func() { assert.Empty(sh.T, simulator.Incidents()) })
	sh.Start("moorage up")
	charts, images := serveCharts(sh.T), serveImages(sh.T)
	sh.Run(fmt.Sprintf("moorage setup --yes --tenant %s --addresses 192.0.2.100-192.0.2.199 --load-balancer-addresses 192.0.2.200-192.0.2.209 "+
		"--control-plane-address %s --addons install --chart-repository %s --registry-mirrors registry.k8s.io=%s,e2e.example=%[4]s", tenant, fabric.MachineAddress, charts, images))
}

// testdata returns a file of that folder, with each placeholder replaced by the text after it.
func testdata(t *testing.T, name string, replacements ...string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return strings.NewReplacer(replacements...).Replace(string(text))
}

// Package arrivals tests moving in from capmox, CAPPX and proxmox-csi, with Cluster API's controllers and Moorage's.
// The old providers do not run: the tests lay out what they leave behind.
package arrivals

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	ctrl "sigs.k8s.io/controller-runtime"

	"moorage.dev/moorage/internal/cli"
	"moorage.dev/moorage/internal/manager"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/test/lab"
)

func TestMain(m *testing.M) { planetest.MainWith(m, planetest.Options{ClusterAPI: true}) }

func TestArrivals(t *testing.T) {
	env := planetest.Shared(t)
	installOldKinds(t, env.Client)
	lab.RunManager(t, func(ctx context.Context) (ctrl.Manager, error) {
		return manager.New(ctx, env.Config, manager.Options{Log: planetest.Logger(t), SpoolDir: t.TempDir()})
	})

	// Not parallel tests, which may not set the environment.
	subtests := lab.SideBySide(t)
	for name, test := range map[string]func(*testing.T){"samples": testSamples, "adoption": testAdoption} {
		subtests.Run(name, test)
	}
	subtests.Wait()
}

// moorage runs a command line, and returns its stdout and stderr.
func moorage(t *testing.T, wantCode int, stdin, line string) (out, errOut string) {
	t.Helper()
	var stdout, stderr strings.Builder
	args := append(strings.Fields(line), "--kubeconfig", planetest.Shared(t).State.Kubeconfig())
	require.Equal(t, wantCode, cli.Run(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr), "moorage %s:\n%s%s", line, &stdout, &stderr)
	return stdout.String(), stderr.String()
}

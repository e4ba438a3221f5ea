// Package upgrades tests what happens to a cluster over the months, with all of Moorage's controllers and Cluster API's,
// two real releases of Kubernetes, and a clock that the test moves. Proxmox and its guests are simulated.
package upgrades

import (
	"context"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clocktesting "k8s.io/utils/clock/testing"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/controlplane"
	"moorage.dev/moorage/internal/manager"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/sim/talosguest"
	"moorage.dev/moorage/internal/talos"
	"moorage.dev/moorage/test/lab"
)

// calendar is the clock of the management plane and of the control planes.
var calendar = clocktesting.NewFakeClock(time.Now())

func TestMain(m *testing.M) {
	planetest.MainWith(m, planetest.Options{ClusterAPI: true, Clock: calendar})
}

// installation is what the scenarios share.
type installation struct {
	// controlPlanes holds their directories, and factory is the URL of an Image Factory.
	controlPlanes, factory string
}

func TestUpgrades(t *testing.T) {
	env := planetest.Shared(t)
	factory := httptest.NewServer(talosguest.Factory())
	t.Cleanup(factory.Close)
	in := installation{controlPlanes: t.TempDir(), factory: factory.URL}

	lab.RunManager(t, func(ctx context.Context) (ctrl.Manager, error) {
		return manager.New(ctx, env.Config, manager.Options{
			Log: planetest.Logger(t), SpoolDir: t.TempDir(),
			ControlPlanes: &controlplane.Reconciler{Dir: in.controlPlanes, Finder: planetest.Finder, Clock: calendar, DieWithParent: true},
		})
	})

	subtests := lab.SideBySide(t)
	for name, test := range map[string]func(*testing.T){"second year": in.testSecondYear, "templates": in.testTemplates} {
		subtests.Run(name, test)
	}
	subtests.Wait()
}

// talosImage returns an image of a release of Talos, not yet created.
func (in installation) talosImage(l *lab.Lab, storage, version string) *v1alpha1.ProxmoxImage {
	image := l.Image(storage)
	image.Name += "-" + version
	image.Spec.URL = talos.ImageURL(in.factory, talos.DefaultSchematic, version)
	return image
}

// edit merges YAML into an object's spec.
func edit(t *testing.T, c client.Client, object client.Object, spec string) {
	t.Helper()
	require.NoError(t, c.Patch(t.Context(), object, lab.MergePatch(t, "spec: {"+spec+"}")))
}

package e2e

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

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
func startSite(t *testing.T) *rig.Shell {
	t.Helper()
	sh, _ := startSiteWithGuests(t)
	return sh
}

func startSiteWithGuests(t *testing.T) (*rig.Shell, *nsguest.Guests) {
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

func logIfFailed(t *testing.T, what, text string) {
	if t.Failed() {
		t.Logf("the end of %s:\n%s", what, text[max(0, len(text)-32<<10):])
	}
}

// cluster is a tenant's cluster, and a shell in which kubectl is its admin.
type cluster struct {
	*rig.Shell
	name string
	// patience bounds each wait of until, and started is what its times count from.
	patience time.Duration
	started  time.Time
	// fault, if set, ends a wait that has no hope.
	fault func() error
}

// newCluster applies a Kubernetes with the spec, and waits for its API server.
func newCluster(site *rig.Shell, name, spec string) cluster {
	site.T.Helper()
	sh := *site
	sh.Env = append([]string{"KUBECONFIG=" + filepath.Join(sh.Dir, name+".kubeconfig")}, sh.Env...)
	c := cluster{Shell: &sh, name: name, patience: 3 * time.Minute, started: time.Now()}
	c.setSpec(spec)
	c.Await(management+"get secret kubernetes-"+name+"-admin-kubeconfig", "")
	c.Run(c.moorage("kubeconfig "+name) + ` >"$KUBECONFIG"`)
	c.offerShell()
	c.T.Cleanup(func() {
		if c.T.Failed() {
			text, err := c.Try("kubectl --request-timeout 10s get nodes,pods,pvc,volumeattachments,events -A -o wide; " + c.moorage("status"))
			logIfFailed(c.T, "the state of "+name, fmt.Sprint(text, err))
			c.hold()
		}
	})
	return c
}

// in returns the cluster for use by a subtest.
func (c cluster) in(t *testing.T) cluster {
	sh := *c.Shell
	sh.T = t
	c.Shell = &sh
	return c
}

func (c cluster) moorage(args string) string { return "moorage -n " + tenant + " " + args }

func (c cluster) setSpec(spec string) {
	c.T.Helper()
	c.applyApp("Kubernetes", c.name, spec)
}

func (c cluster) setWorkers(count int) {
	c.T.Helper()
	c.applyApp("KubernetesNodes", c.name+"-md0", fmt.Sprintf("{cluster: %s, minReplicas: %d}", c.name, count))
}

func (c cluster) applyApp(kind, name, spec string) {
	c.T.Helper()
	c.Write(name+".yaml", fmt.Sprintf("apiVersion: apps.cozystack.io/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec: %s\n", kind, name, spec))
	c.Run(c.moorage("apply -f " + name + ".yaml"))
}

// controlPlane returns a field of the LocalControlPlane, such as status.image.
func (c cluster) controlPlane(field string) string {
	c.T.Helper()
	return c.Run(management + "get localcontrolplane kubernetes-" + c.name + " -o jsonpath={." + field + "}")
}

func (c cluster) nodes() []corev1.Node {
	c.T.Helper()
	var nodes corev1.NodeList
	require.NoError(c.T, json.Unmarshal([]byte(c.Run("kubectl get nodes -o json")), &nodes))
	return nodes.Items
}

// awaitPod waits for a pod of the default namespace to reach a phase.
func (c cluster) awaitPod(name string, phase corev1.PodPhase) {
	c.T.Helper()
	c.Await("kubectl get pod "+name+" -o jsonpath={.status.phase}", string(phase))
}

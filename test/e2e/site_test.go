package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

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
	needGuests(t, "namespaces", nsguest.Check)
	sh := rig.NewShell(t)
	simulator := sh.Start("moorage sim --guests namespaces --state sim --verbose").Says("Simulated Proxmox VE is at")
	t.Cleanup(func() { logIfFailed(t, "the guests' consoles", simulator.Output()) })
	env, err := os.ReadFile(filepath.Join(sh.Dir, "sim", "proxmox.env"))
	require.NoError(t, err)
	for line := range strings.Lines(string(env)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		sh.Env = append(sh.Env, name+"="+strings.Trim(value, "'"))
	}
	startMoorage(sh)
	return sh
}

// startMoorage connects the simulator that the shell's variables name. Charts and images come from the test.
func startMoorage(sh *rig.Shell) {
	sh.T.Helper()
	sh.Start("moorage up")
	charts, images := serveCharts(sh.T), serveImages(sh.T)
	sh.Run(fmt.Sprintf("moorage setup --yes --tenant %s --addresses 192.0.2.100-192.0.2.199 --control-plane-address %s "+
		"--addons install --chart-repository %s --registry-mirrors registry.k8s.io=%s,e2e.example=%[4]s", tenant, fabric.MachineAddress, charts, images))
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
}

// newCluster applies a Kubernetes with the spec, and waits for its API server.
func newCluster(site *rig.Shell, name, spec string) cluster {
	site.T.Helper()
	sh := *site
	sh.Env = append([]string{"KUBECONFIG=" + filepath.Join(sh.Dir, name+".kubeconfig")}, sh.Env...)
	c := cluster{Shell: &sh, name: name}
	c.setSpec(spec)
	c.Await(management+"get secret kubernetes-"+name+"-admin-kubeconfig", "")
	c.Run(c.moorage("kubeconfig "+name) + ` >"$KUBECONFIG"`)
	c.T.Cleanup(func() {
		if c.T.Failed() {
			text, err := c.Try("kubectl --request-timeout 10s get nodes,pods,events -A -o wide; " + c.moorage("status"))
			logIfFailed(c.T, "the state of "+name, fmt.Sprint(text, err))
		}
	})
	return c
}

// in returns the cluster for use by a subtest.
func (c cluster) in(t *testing.T) cluster {
	sh := *c.Shell
	sh.T = t
	return cluster{Shell: &sh, name: c.name}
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

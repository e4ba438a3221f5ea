package acceptance

import (
	"context"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/rig"
)

// keepCalling reads from a cluster's etcd through its API, with no retry, until stop returns how that went.
func keepCalling(t *testing.T, kubeconfig string) (stop func() (calls int, failures []string)) {
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(kubeconfig))
	require.NoError(t, err)
	client, err := rest.HTTPClientFor(config)
	require.NoError(t, err)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, config.Host+"/api/v1/namespaces/default", nil)
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	var caller sync.WaitGroup
	var calls int
	var failures []string
	caller.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
			calls++
			if response, err := client.Do(request); err != nil {
				failures = append(failures, err.Error())
			} else if _ = response.Body.Close(); response.StatusCode != http.StatusOK {
				failures = append(failures, response.Status)
			}
		}
	})
	return func() (int, []string) {
		cancel()
		caller.Wait()
		return calls, failures
	}
}

func TestAsAService(t *testing.T) {
	testkit.Program(t, "talosctl")
	sh := rig.NewShell(t)
	site := sh.StartSite(sim.Options{})
	up := sh.Start("moorage up")
	sh.Run("moorage setup --yes --tenant tenant-acme --addresses 192.0.2.100-192.0.2.199 --control-plane-address " + testkit.Loopback(t).String())
	sh.Write("blog.yaml", blog("minReplicas: 1"))
	sh.Run("moorage apply -f blog.yaml --wait --timeout 4m")
	node := sh.ReadyNodes("blog")[0].Name

	t.Log("what there is for a node that will not join")
	sh.Await(management+"get proxmoxmachines -A -o jsonpath='{..annotations}'", "CertificateApproved")
	info := sh.Run("moorage talosconfig blog > talosconfig; talosctl --talosconfig talosconfig --context " + node + " config info")
	assert.Regexp(t, `Roles: +os:admin`, info)
	assert.Regexp(t, `Endpoints: +192\.0\.2\.1\d\d`, info)
	assert.Contains(t, sh.Run("moorage logs blog"), "Serving securely")
	sh.Start("moorage logs blog kube-controller-manager -f").Says(node).Stop()
	for script, refusal := range map[string]string{
		"moorage logs blog ../../../kubeconfig": "has no program",
		"moorage logs blog -n other":            "no cluster blog",
		"moorage down":                          "`moorage up` is using it",
		"moorage down --state mistyped":         "no state directory",
	} {
		_, err := sh.Try(script)
		assert.ErrorContains(t, err, refusal)
	}

	t.Log("a restart, an upgrade and a crash, with a client calling throughout")
	programs := func() []string { return rig.ProcessesIn(filepath.Join(sh.State, "clusters")) }
	image := func() string { return sh.Run(management + "get localcontrolplanes -A -o jsonpath='{..status.image}'") }
	before, oldImage := programs(), image()
	require.Len(t, before, 5)
	stop := keepCalling(t, sh.Run("moorage kubeconfig blog"))
	site.ResetCalls()
	up.Stop()
	assert.Contains(t, up.Output(), "`moorage down`")

	// Another program at another path, as the next release would be.
	sh.Run(`cp "$(command -v moorage)" next; echo >> next`)
	up = sh.Start("./next up").Says("Moorage is running")
	_, digest, _ := strings.Cut(oldImage, "@")
	sh.Await("kubectl --kubeconfig blog.kubeconfig get daemonset -n kube-system moorage-tunnel-agent -o jsonpath='{..image}' | grep -v "+digest, "/moorage@sha256:")
	require.Error(t, up.Signal(syscall.SIGKILL))
	up = sh.Start("moorage up").Says("Moorage is running")
	sh.Await(management+"get localcontrolplanes -A -o jsonpath='{..status.image}'", oldImage)
	up.Stop()
	calls, failures := stop()
	t.Logf("%d calls", calls)
	assert.Positive(t, calls)
	assert.Empty(t, failures)
	assert.Equal(t, before, programs())
	assert.Empty(t, site.Writes())

	sh.Run("moorage down")
	assert.Empty(t, rig.ProcessesIn(sh.State))
	assert.Contains(t, sh.Run("moorage logs blog"), "Serving securely")
}

package e2e

import (
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	ctrl "sigs.k8s.io/controller-runtime"

	"moorage.dev/moorage/internal/controlplane/kamajitest"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/selfimage"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/sim/fabric"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/rig"
)

// The management cluster is one that `moorage up` makes, with a real kubelet. In it, Cluster API and the chart's
// managers run as pods, and make a cluster on a second simulator. Only Kamaji is played by the test.
func TestChartTakesASampleToReady(t *testing.T) {
	site, _ := startSite(t)
	testkit.Program(t, "helm")
	ctrl.SetLogger(planetest.Logger(t))
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	site.Env = append(site.Env, "ROOT="+root)
	site.Run(fmt.Sprintf(`DIST=$PWD/dist VERSION=v0.1.7 PLATFORMS=linux/%s BUILD_FLAGS= CGO_ENABLED=$(go env CGO_ENABLED) "$ROOT/hack/dist.sh" binaries image chart
		(cd dist; sha256sum --quiet -c SHA256SUMS)
		go build -C "$ROOT" -o "$PWD/cluster-api" sigs.k8s.io/cluster-api/core`, runtime.GOARCH))
	pushImages(site)

	c := newCluster(site, "management", "{proxmox: {csi: {enabled: false}}}")
	c.setWorkers(1)
	c.Run(management + "wait --for condition=Ready --timeout 5m kubernetes/management kubernetesnodes/management-md0")
	installClusterAPI(c)
	standInForKamaji(c)
	c.Run("helm install moorage dist/moorage-0.1.7.tgz -n moorage-system --create-namespace --wait --timeout 5m " +
		"--set image=e2e.example/moorage:v1,autoscalerImage=e2e.example/none:v1,appsGroup=apps.moorage.dev,leaseDuration=1m")
	logs := "kubectl -n moorage-system logs -l app.kubernetes.io/name=moorage --tail -1"
	t.Cleanup(func() {
		if t.Failed() {
			text, err := c.Try("kubectl -n system logs deployment/cluster-api --tail 30; " + logs + `; moorage --kubeconfig "$KUBECONFIG" status`)
			logIfFailed(t, "the managers' logs", fmt.Sprint(text, err))
		}
	})

	operator := *c.Shell
	operator.Env = slices.Clone(operator.Env)
	proxmox := operator.StartSite(sim.Options{Listen: fabric.MachineAddress + ":0"})
	operator.Run(`moorage --kubeconfig "$KUBECONFIG" setup --yes --tenant shop --addresses 192.0.2.100-192.0.2.199 --timeout 5m` +
		" --image-factory http://" + forward(t, strings.TrimPrefix(proxmox.Factory, "http://")))
	operator.Run(`moorage --kubeconfig "$KUBECONFIG" tenant kubeconfig shop >tenant.kubeconfig`)

	const asTenant, sample = "moorage --kubeconfig tenant.kubeconfig ", ` --timeout 5m -f "$ROOT/test/e2e/testdata/chart/sample.yaml"`
	assert.Contains(t, c.Run(asTenant+"apply --wait"+sample), "kubernetes.apps.moorage.dev/sample created")
	assert.Len(t, proxmox.Running("kubernetes-sample"), 2)
	c.Run(asTenant + "kubeconfig sample >sample.kubeconfig")
	assert.Equal(t, 2, strings.Count(c.Run("kubectl --kubeconfig sample.kubeconfig get nodes"), " Ready "))
	c.Await(`kubectl --kubeconfig sample.kubeconfig apply -f "$ROOT/examples/demo-volume.yaml"`, "")
	c.Await("kubectl --kubeconfig sample.kubeconfig get volumeattachments -o jsonpath={..status.attached}", "true")
	assert.Contains(t, c.Run("kubectl -n shop get deployments -o jsonpath={..image}"), "e2e.example/none:v1")

	c.Run(asTenant + "delete" + sample)
	for _, guest := range proxmox.Snapshot().Guests {
		assert.True(t, guest.Template, "VM %d is left", guest.VMID)
	}
	assert.Empty(t, proxmox.Incidents())
	assert.Empty(t, c.Run(logs+" >managers.log; grep 'is forbidden' managers.log || true"), "the chart's role lacks a right")
	assert.Equal(t, "0 0", c.Run("kubectl -n moorage-system get pods -o jsonpath={..restartCount}"))
	assert.Contains(t, c.Run("! helm upgrade moorage dist/moorage-0.1.7.tgz -n moorage-system --set image=x 2>&1"), "appsGroup cannot change")
}

// pushImages puts the release's image and Cluster API's in the registry that guests know as e2e.example.
func pushImages(sh *rig.Shell) {
	t := sh.T
	_, registry := imageMirror(sh)
	sh.Run("mkdir image; tar -xf dist/moorage-image-*.tar -C image")
	index, err := layout.ImageIndexFromPath(filepath.Join(sh.Dir, "image"))
	require.NoError(t, err)
	manifest, err := index.IndexManifest()
	require.NoError(t, err)
	released, err := index.Image(manifest.Manifests[0].Digest)
	require.NoError(t, err)
	tag, err := name.NewTag(registry + "/moorage:v1")
	require.NoError(t, err)
	require.NoError(t, remote.Write(tag, released, remote.WithContext(t.Context())))

	clusterAPI, err := selfimage.Build(selfimage.Options{Executable: filepath.Join(sh.Dir, "cluster-api")})
	require.NoError(t, err)
	defer func() { require.NoError(t, clusterAPI.Close()) }()
	_, err = clusterAPI.Push(t.Context(), registry+"/cluster-api:v1")
	require.NoError(t, err)
}

// installClusterAPI uses its own roles, so it gets at Moorage's kinds only through the roles that the chart adds.
func installClusterAPI(c cluster) {
	authority := c.writeServingCertificate("webhooks", "webhook-service.system.svc")
	c.Run(`config=$(go list -C "$ROOT" -m -f '{{.Dir}}' sigs.k8s.io/cluster-api)/core/config
		kubectl create namespace system
		kubectl -n system create secret generic webhooks --from-file webhooks
		sed 's|^  clientConfig:|&\n    caBundle: ` + authority + `|' "$config/webhook/manifests.yaml" >webhooks.yaml
		cat "$config"/crd/bases/addons.* >addons.yaml
		kubectl create --validate=false -f "$ROOT/internal/manifests/clusterapi/core/crds" -f addons.yaml -f webhooks.yaml \
			-f "$config/rbac/role.yaml" -f "$config/rbac/aggregated_role.yaml"
		kubectl label clusterrole manager-role cluster.x-k8s.io/aggregate-to-manager=true
		kubectl create --validate=false -f "$ROOT/test/e2e/testdata/chart/cluster-api.yaml"
		kubectl -n system wait --for condition=Available --timeout 5m deployment/cluster-api`)
}

// standInForKamaji serves on loopback, which is all that simulated guests dial, and gives pods a way there.
func standInForKamaji(c cluster) {
	kubeconfig, err := os.ReadFile(filepath.Join(c.Dir, c.name+".kubeconfig"))
	require.NoError(c.T, err)
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	require.NoError(c.T, err)
	config.QPS = -1
	address := testkit.Loopback(c.T)
	forPods := forward(c.T, netip.AddrPortFrom(address, 6443).String())
	kamajitest.StartForPods(c.T, config, func() netip.Addr { return address }, func(kubeconfig []byte) []byte {
		return []byte(strings.ReplaceAll(string(kubeconfig),
			"server: https://"+address.String()+":6443", "server: https://"+forPods+"\n    tls-server-name: "+address.String()))
	})
}

// forward returns an address at which guests reach one on loopback.
func forward(t *testing.T, target string) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", fabric.MachineAddress+":0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer func() { _ = near.Close() }()
				far, err := new(net.Dialer).DialContext(t.Context(), "tcp", target)
				if err != nil {
					return
				}
				var copies sync.WaitGroup
				copies.Go(func() { _, _ = io.Copy(far, near); _ = far.Close() })
				copies.Go(func() { _, _ = io.Copy(near, far); _ = near.Close() })
				copies.Wait()
			}()
		}
	}()
	return listener.Addr().String()
}

package broker_test

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/broker"
	"moorage.dev/moorage/internal/cloud"
	"moorage.dev/moorage/internal/csi"
	"moorage.dev/moorage/internal/kubebin"
	"moorage.dev/moorage/internal/kubeproc"
	"moorage.dev/moorage/internal/pki"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/testkit"
)

func TestMain(m *testing.M) { planetest.Main(m) }

// Volumes themselves are tested in test/volumes. This is a cluster of another control-plane provider, beside some that
// answer no write. One API server stands behind them all.
func TestPlainClusterBesideHangingOnes(t *testing.T) {
	env := planetest.Shared(t)
	ctx, c, namespace := t.Context(), env.Client, env.Namespace(t)
	config := startWorkload(t)
	workload, err := client.New(config, client.Options{})
	require.NoError(t, err)
	env.Manager(t, func(mgr ctrl.Manager) error {
		clusters, err := cloud.NewClusterCache(ctx, mgr)
		if err != nil {
			return err
		}
		return (&broker.Reconciler{Client: mgr.GetClient(), ClusterCache: clusters, Service: &csi.Service{}, ImageLacks: []string{"mkfs.xfs"}}).SetupWithManager(mgr)
	})
	patch := func(obj client.Object, text string) {
		require.NoError(t, c.Patch(ctx, obj, client.RawPatch(types.MergePatchType, []byte(text))))
	}
	site := &v1alpha1.ProxmoxSite{ObjectMeta: metav1.ObjectMeta{Name: namespace}, Spec: v1alpha1.ProxmoxSiteSpec{
		Endpoints: []string{"https://127.0.0.1:1"}, OperatorTokenSecret: "unused",
	}}
	require.NoError(t, c.Create(ctx, site))
	require.NoError(t, c.Create(ctx, &v1alpha1.ProxmoxTenant{ObjectMeta: metav1.ObjectMeta{Name: namespace}, Spec: v1alpha1.ProxmoxTenantSpec{
		Site: site.Name, VMIDs: v1alpha1.VMIDRange{First: 100, Last: 199}, Storages: []string{"Fast_SSD", "ceph"},
		Networks: []v1alpha1.TenantNetwork{{Name: "a", Bridge: "vmbr0", Addressing: v1alpha1.Addressing{Addresses: []string{"198.51.100.10"}, Prefix: 24}}},
	}}))

	var held atomic.Int32
	connect := func(name string, hangs bool) (*clusterv1.Cluster, *v1alpha1.ProxmoxCluster) {
		at := metav1.ObjectMeta{Namespace: namespace, Name: name}
		infra, cluster := &v1alpha1.ProxmoxCluster{ObjectMeta: at}, &clusterv1.Cluster{ObjectMeta: at}
		cluster.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{APIGroup: "moorage.dev", Kind: "ProxmoxCluster", Name: name}
		kubeconfig, err := pki.Kubeconfig{Cluster: name, User: "admin", Server: proxy(t, config, func(r *http.Request) {
			if hangs && r.Method != http.MethodGet {
				held.Add(1)
				<-ctx.Done()
			}
		})}.Marshal()
		require.NoError(t, err)
		at.Name += "-kubeconfig"
		require.NoError(t, errors.Join(c.Create(ctx, &corev1.Secret{ObjectMeta: at, Data: map[string][]byte{"value": kubeconfig}}), c.Create(ctx, infra), c.Create(ctx, cluster)))
		cluster.Status.Initialization.InfrastructureProvisioned = new(true)
		require.NoError(t, c.Status().Update(ctx, cluster))
		return cluster, infra
	}
	const hanging = 5 // more than the controller has workers
	for i := range hanging {
		connect(fmt.Sprint("hangs-", i), true)
	}
	testkit.Eventually(t, func() error {
		if held.Load() < hanging {
			return errors.New("not all of them hang yet")
		}
		return nil
	})

	cluster, infra := connect("plain", false)
	reports := func(reason, text string) {
		t.Helper()
		testkit.Eventually(t, func() error {
			err := c.Get(ctx, client.ObjectKeyFromObject(infra), infra)
			got := meta.FindStatusCondition(infra.Status.Conditions, v1alpha1.VolumesReadyCondition)
			if err == nil && (got == nil || got.Reason != reason || !strings.Contains(got.Message, text)) {
				return fmt.Errorf("the condition is %v, not %s with %q", got, reason, text)
			}
			return err
		})
	}
	plugin := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: "moorage-csi-node"}}
	runs := func(image string) {
		t.Helper()
		testkit.Eventually(t, func() error {
			err := workload.Get(ctx, client.ObjectKeyFromObject(plugin), plugin)
			if err == nil && plugin.Spec.Template.Spec.Containers[0].Image != image {
				return errors.New("the plugin has another image")
			}
			return err
		})
	}
	reports("NoImage", "spec.moorageImage")
	class := &storagev1.StorageClass{}
	require.NoError(t, workload.Get(ctx, client.ObjectKey{Name: "fast-ssd"}, class))
	assert.Equal(t, map[string]string{"storage": "Fast_SSD"}, class.Parameters)

	plane := &v1alpha1.LocalControlPlane{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "plain"}, Spec: v1alpha1.LocalControlPlaneSpec{Version: "v1.34", Address: "127.0.0.1"}}
	require.NoError(t, c.Create(ctx, plane))
	plane.Status.Image = "served.invalid/moorage"
	require.NoError(t, c.Status().Update(ctx, plane))
	patch(cluster, `{"spec": {"controlPlaneRef": {"apiGroup": "moorage.dev", "kind": "LocalControlPlane", "name": "plain"}}}`)
	reports("ProgramMissing", "install xfsprogs")
	runs("served.invalid/moorage")

	patch(site, `{"spec": {"moorageImage": "pushed.invalid/moorage"}}`)
	reports("VolumesReady", "")
	require.NoError(t, workload.Patch(ctx, plugin,
		client.RawPatch(types.StrategicMergePatchType, []byte(`{"spec": {"template": {"spec": {"containers": [{"name": "plugin", "image": "edited"}]}}}}`))))
	runs("pushed.invalid/moorage")

	t.Log("A pause ends the session, and the next one takes over the connection.")
	patch(cluster, `{"spec": {"paused": true}}`)
	patch(infra, `{"spec": {"defaultStorageClass": "none"}}`)
	patch(cluster, `{"spec": {"paused": false}}`)
	reports("NoSuchClass", "ceph, fast-ssd")
}

func startWorkload(t *testing.T) *rest.Config {
	binaries, findErr := planetest.Finder.Find(t.Context(), kubebin.DefaultVersion)
	ca, caErr := pki.NewCA("workload", time.Now())
	key, keyErr := pki.NewKey()
	port, portErr := kubeproc.FreePort(t.Context(), netip.AddrFrom4([4]byte{127, 0, 0, 1}))
	require.NoError(t, errors.Join(findErr, caErr, keyErr, portErr))
	server, err := kubeproc.Start(t.Context(), kubeproc.Config{
		Dir: t.TempDir(), Binaries: binaries, CA: ca, ServiceAccountKey: key, Port: port, DieWithParent: true, APIServerFlags: []string{"--allow-privileged"},
	})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Stop()) })
	return server.RESTConfig()
}

func proxy(t *testing.T, config *rest.Config, before func(*http.Request)) string {
	target, err := url.Parse(config.Host)
	require.NoError(t, err)
	next := httputil.NewSingleHostReverseProxy(target)
	next.ErrorLog = log.New(io.Discard, "", 0)
	next.Transport, err = rest.TransportFor(config)
	require.NoError(t, err)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		before(r)
		next.ServeHTTP(w, r)
	}))
	t.Cleanup(func() { _ = server.Config.Close() }) // unlike server.Close, this does not wait for watches
	return server.URL
}

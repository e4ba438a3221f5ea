package addon

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/addon/addontest"
	"moorage.dev/moorage/internal/cloud"
	"moorage.dev/moorage/internal/pki"
	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/internal/testkit"
)

func TestMain(m *testing.M) {
	RunChild()
	removalPatience = 2 * time.Second
	planetest.Main(m)
}

// greeter runs its values as a template, as real charts do. Its pod never starts, since there are no nodes.
func greeter(version string) addontest.Chart {
	return addontest.Chart{Name: "greeter", Version: version, Files: map[string]string{
		"values.yaml": "greeting: hello\nextra: false\n",
		"templates/all.yaml": `
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }} }
data: {text: {{ printf "%s %s" (tpl (.Values.greeting | default "nothing") .) .Chart.Version | quote }} }
{{- if .Values.extra }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: extra}
spec:
  selector: {matchLabels: {app: extra}}
  template:
    metadata: {labels: {app: extra}}
    spec: {containers: [{name: main, image: localhost/none}]}
{{- end }}
`}}
}

// fixture is a namespace of the shared API server, which also stands behind each cluster and holds its releases.
type fixture struct {
	*testing.T
	env        *planetest.Env
	namespace  string
	repository *addontest.Repository
}

func newFixture(t *testing.T) *fixture {
	env := planetest.Shared(t)
	return &fixture{T: t, env: env, namespace: env.Namespace(t), repository: addontest.Serve(t, greeter("1.0.0"), greeter("2.0.0"))}
}

func (f *fixture) start() (r *Reconciler, stop func()) {
	stop = f.env.Manager(f, func(mgr ctrl.Manager) error {
		clusters, err := cloud.NewClusterCache(f.Context(), mgr)
		if err != nil {
			return err
		}
		r = &Reconciler{Client: mgr.GetClient(), ClusterCache: clusters}
		return r.SetupWithManager(mgr)
	})
	return r, stop
}

// api is one cluster's way to the API server.
type api struct {
	*httptest.Server
	writes, hanging atomic.Int64
	// hang keeps Helm's calls unanswered, and hangOnApply only those that apply a ConfigMap.
	hang, hangOnApply atomic.Bool
}

func (f *fixture) newAPI() *api {
	target, err := url.Parse(f.env.Config.Host)
	require.NoError(f, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	proxy.Transport, err = rest.TransportFor(f.env.Config)
	require.NoError(f, err)
	a := &api{}
	a.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet {
			a.writes.Add(1)
		}
		if a.hang.Load() && r.UserAgent() == userAgent || a.hangOnApply.Load() && r.Method == http.MethodPatch && strings.Contains(r.URL.Path, "/configmaps/") {
			a.hanging.Add(1)
			defer a.hanging.Add(-1)
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	f.Cleanup(a.kill)
	return a
}

func (a *api) kill() { _ = a.Config.Close() }

func (f *fixture) awaitHanging(a *api, calls int64) {
	f.Helper()
	testkit.Eventually(f, func() error {
		if n := a.hanging.Load(); n != calls {
			return fmt.Errorf("%d calls hang", n)
		}
		return nil
	})
}

func (f *fixture) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: f.namespace, Name: name}
}

func (f *fixture) cluster(name string) (*clusterv1.Cluster, *api) {
	a := f.newAPI()
	kubeconfig, err := pki.Kubeconfig{Cluster: name, User: "admin", Server: a.URL}.Marshal()
	require.NoError(f, err)
	cluster := &clusterv1.Cluster{ObjectMeta: f.meta(name), Spec: clusterv1.ClusterSpec{Paused: new(false)}}
	f.create(&corev1.Secret{ObjectMeta: f.meta(name + "-kubeconfig"), Data: map[string][]byte{"value": kubeconfig}})
	f.create(cluster)
	cluster.Status.Initialization.InfrastructureProvisioned = new(true)
	require.NoError(f, f.env.Client.Status().Update(f.Context(), cluster))
	f.Cleanup(func() { _ = f.env.Client.Delete(context.Background(), cluster) })
	return cluster, a
}

func (f *fixture) spec(cluster, release, values string) v1alpha1.ClusterAddonSpec {
	return v1alpha1.ClusterAddonSpec{
		ClusterName: cluster, ReleaseName: release, TargetNamespace: f.target(), Values: &runtime.RawExtension{Raw: []byte(values)},
		Chart: v1alpha1.Chart{Repository: f.repository.URL, Name: "greeter", Version: "1.0.0"},
	}
}

func (f *fixture) target() string { return f.namespace + "-target" }

func (f *fixture) addon(cluster, name string) *v1alpha1.ClusterAddon {
	addon := &v1alpha1.ClusterAddon{ObjectMeta: f.meta(name), Spec: f.spec(cluster, name, `{}`)}
	f.create(addon)
	return addon
}

func (f *fixture) create(obj client.Object) {
	f.Helper()
	require.NoError(f, f.env.Client.Create(f.Context(), obj))
}

func (f *fixture) delete(obj client.Object) {
	f.Helper()
	require.NoError(f, f.env.Client.Delete(f.Context(), obj))
}

func (f *fixture) change(addon *v1alpha1.ClusterAddon, version, values string) {
	f.Helper()
	patch := fmt.Sprintf(`[{"op": "replace", "path": "/spec/chart/version", "value": %q}, {"op": "add", "path": "/spec/values", "value": %s}]`, version, values)
	require.NoError(f, f.env.Client.Patch(f.Context(), addon, client.RawPatch("application/json-patch+json", []byte(patch))))
}

// await waits for Ready, at the current generation, to have text in "reason: message".
func (f *fixture) await(addon *v1alpha1.ClusterAddon, text string) {
	f.Helper()
	testkit.Eventually(f, func() error {
		if err := f.env.Client.Get(f.Context(), client.ObjectKeyFromObject(addon), addon); err != nil {
			return err
		}
		ready := meta.FindStatusCondition(addon.Status.Conditions, v1alpha1.ReadyCondition)
		if ready == nil || ready.ObservedGeneration != addon.Generation || !strings.Contains(ready.Reason+": "+ready.Message, text) {
			return fmt.Errorf("%s lacks %q: %+v", addon.Name, text, ready)
		}
		return nil
	})
}

func (f *fixture) awaitGone(addon *v1alpha1.ClusterAddon) {
	f.Helper()
	testkit.Eventually(f, func() error {
		if err := f.env.Client.Get(f.Context(), client.ObjectKeyFromObject(addon), addon); err != nil {
			return client.IgnoreNotFound(err)
		}
		return fmt.Errorf("still there: %+v", addon.Status)
	})
}

// text is what a release's ConfigMap says, or nothing.
func (f *fixture) text(release string) string {
	f.Helper()
	var config corev1.ConfigMap
	require.NoError(f, client.IgnoreNotFound(f.env.Client.Get(f.Context(), client.ObjectKey{Namespace: f.target(), Name: release}, &config)))
	return config.Data["text"]
}

// history gives the status of each revision.
func (f *fixture) history(release string) (statuses []string) {
	f.Helper()
	var records corev1.SecretList
	require.NoError(f, f.env.Client.List(f.Context(), &records, client.InNamespace(f.target()), client.MatchingLabels{"name": release}))
	for _, record := range records.Items {
		statuses = append(statuses, record.Labels["status"])
	}
	return statuses
}

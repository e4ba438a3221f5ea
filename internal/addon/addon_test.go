package addon

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/addon/addontest"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/testkit"
)

func TestLifeOfARelease(t *testing.T) {
	f := newFixture(t)
	_, stop := f.start()
	addon := f.addon("shop", "first")
	f.await(addon, "ClusterMissing")
	_, api := f.cluster("shop")
	extra := func() error {
		return f.env.Client.Get(t.Context(), client.ObjectKey{Namespace: f.target(), Name: "extra"}, &appsv1.Deployment{})
	}

	t.Log("Two releases are installed from one download.")
	second := f.addon("shop", "second")
	f.await(addon, "Ready: ")
	f.await(second, "Ready: ")
	assert.Equal(t, "hello 1.0.0", f.text("first"))
	assert.Equal(t, 1, f.repository.Downloads())

	t.Log("Values and versions change without waiting for pods, and a value that is dropped goes back to the chart's.")
	f.change(addon, "1.0.0", `{"greeting": "hi", "extra": true}`)
	f.await(addon, "Ready: ")
	assert.Equal(t, "hi 1.0.0", f.text("first"))
	require.NoError(t, extra())
	f.change(addon, "2.0.0", `{}`)
	f.await(addon, "Ready: ")
	assert.Equal(t, "hello 2.0.0", f.text("first"))
	assert.True(t, apierrors.IsNotFound(extra()))

	t.Log("What is broken is reported, and leaves the release alone.")
	f.change(addon, "3.0.0", `{}`)
	f.await(addon, "ChartUnavailable: cannot get greeter 3.0.0")
	f.change(addon, "2.0.0", `{"greeting": "{{ fail \"no greeting\" }}"}`)
	f.await(addon, "no greeting")
	assert.Equal(t, "hello 2.0.0", f.text("first"))
	f.change(addon, "2.0.0", `{"greeting": null, "unused": [1, 2.5, 10000000000]}`)
	f.await(addon, "Ready: ")
	assert.Equal(t, "nothing 2.0.0", f.text("first"))

	t.Log("A restart writes nothing and downloads nothing.")
	stop()
	writes, downloads, version := api.writes.Load(), f.repository.Downloads(), addon.ResourceVersion
	r, _ := f.start()
	testkit.Eventually(t, func() error {
		if _, err := r.jobFor(t.Context(), addon); err != nil {
			return err
		}
		if result, err := r.Reconcile(t.Context(), ctrl.Request{NamespacedName: client.ObjectKeyFromObject(addon)}); err != nil || !result.IsZero() {
			return fmt.Errorf("not done: %+v, %w", result, err)
		}
		return nil
	})
	f.await(addon, "Ready: ")
	assert.Equal(t, []any{writes, downloads, version}, []any{api.writes.Load(), f.repository.Downloads(), addon.ResourceVersion})

	t.Log("Another's release is neither taken over nor removed.")
	rival := &v1alpha1.ClusterAddon{ObjectMeta: f.meta("rival"), Spec: f.spec("shop", "second", `{"greeting": "mine"}`)}
	f.create(rival)
	f.await(rival, "NameTaken")
	f.delete(rival)
	f.awaitGone(rival)
	assert.Equal(t, "hello 1.0.0", f.text("second"))

	t.Log("Removal takes the objects and the records.")
	f.delete(addon)
	f.awaitGone(addon)
	assert.Empty(t, f.text("first"))
	assert.Empty(t, f.history("first"))
}

func TestAnInterruptedOperationRecovers(t *testing.T) {
	f := newFixture(t)
	_, api := f.cluster("shop")
	addon := f.addon("shop", "first")
	for _, c := range []struct{ version, pending string }{{"1.0.0", "pending-install"}, {"2.0.0", "pending-upgrade"}} {
		f.change(addon, c.version, `{}`)
		api.hangOnApply.Store(true)
		_, stop := f.start()
		f.awaitHanging(api, 1)
		stop()
		f.awaitHanging(api, 0)
		require.Contains(t, f.history("first"), c.pending)

		api.hangOnApply.Store(false)
		_, stop = f.start()
		f.await(addon, "Ready: ")
		stop()
		assert.Equal(t, "hello "+c.version, f.text("first"))
		assert.NotContains(t, f.history("first"), c.pending)
	}
}

func TestClustersThatDoNotAnswer(t *testing.T) {
	f := newFixture(t)
	f.start()

	t.Log("A hanging cluster with more add-ons than there are workers holds one of them.")
	hanging, slow := f.cluster("hanging")
	slow.hang.Store(true)
	var stuck []*v1alpha1.ClusterAddon
	for i := range workers + 1 {
		stuck = append(stuck, f.addon("hanging", fmt.Sprint("stuck", i)))
	}
	f.awaitHanging(slow, 1)
	_, api := f.cluster("shop")
	addon := f.addon("shop", "first")
	f.await(addon, "Ready: ")
	assert.LessOrEqual(t, slow.hanging.Load(), int64(1))

	t.Log("Its deletion ends the work and frees its add-ons.")
	f.delete(hanging)
	for _, addon := range stuck {
		f.await(addon, "ClusterMissing")
		assert.Empty(t, addon.Finalizers)
	}
	f.awaitHanging(slow, 0)

	t.Log("A dead API server does not hold a removal.")
	api.kill()
	f.delete(addon)
	f.awaitGone(addon)
	assert.Equal(t, "hello 1.0.0", f.text("first"))
}

func TestWhatValuesCannotDo(t *testing.T) {
	f := newFixture(t)
	api := f.newAPI()
	archive, err := newCharts().get(t.Context(), f.spec("", "", "").Chart)
	require.NoError(t, err)
	greet := func(ctx context.Context, template string) error {
		spec := f.spec("shop", "first", fmt.Sprintf(`{"greeting": %q}`, template))
		return (&job{Owner: "first", Spec: spec, Server: server{URL: api.URL}, Archive: archive}).runInChild(ctx)
	}

	t.Setenv("PRIVATE", "hunter2")
	assert.ErrorContains(t, greet(t.Context(), `{{ env "PRIVATE" }}`), `"env" not defined`)
	require.NoError(t, greet(t.Context(), fmt.Sprintf(`[{{ getHostByName "localhost" }}{{ .Files.Get %q }}]`, f.env.State.Kubeconfig())))
	assert.Equal(t, "[] 1.0.0", f.text("first"))

	if runtime.GOOS == "linux" {
		err = greet(t.Context(), `{{ repeat 2000000000 "x" | len }}`)
		assert.True(t, hasReason(err, "TooLarge"), err)
	}

	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	err = greet(ctx, `{{ range until 99999 }}{{ range until 99999 }}{{ end }}{{ end }}`)
	assert.True(t, hasReason(err, reasonTimeout), err)
}

func TestARedirectLeadsNowhere(t *testing.T) {
	var visited atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { visited.Store(true) }))
	defer other.Close()
	api := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusFound))
	defer api.Close()
	assert.ErrorContains(t, (&job{Server: server{URL: api.URL}}).runInChild(t.Context()), "is not the cluster's API server")
	assert.False(t, visited.Load())
}

func TestDownloads(t *testing.T) {
	get := func(repository, version string) ([]byte, error) {
		return newCharts().get(t.Context(), v1alpha1.Chart{Repository: repository, Name: "greeter", Version: version})
	}
	repository := addontest.Serve(t, greeter("1.0.0"))
	plain, err := get(repository.URL+"/", "1.0.0")
	require.NoError(t, err)
	fromOCI, err := get(repository.OCI, "1.0.0")
	require.NoError(t, err)
	assert.Equal(t, plain, fromOCI)
	_, err = get(repository.OCI, "2.0.0")
	assert.ErrorContains(t, err, "not found")

	const listing = `entries: {greeter: [{version: 1.0.0, digest: "%s", urls: [a.tgz]}]}`
	for want, c := range map[string]struct{ index, archive string }{
		"404 Not Found":              {},
		"not a Helm repository":      {index: "<html>"},
		"does not list":              {index: "entries: {}"},
		"larger than 32 MiB":         {index: strings.Repeat(" ", maxIndexBytes+1)},
		"larger than 8 MiB":          {fmt.Sprintf(listing, ""), strings.Repeat(" ", maxChartBytes+1)},
		"does not have the digest":   {fmt.Sprintf(listing, "00"), string(plain)},
		"other than a chart archive": {fmt.Sprintf(listing, ""), "<html>"},
	} {
		broken := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body := map[string]string{"/index.yaml": c.index, "/a.tgz": c.archive}[r.URL.Path]
			if body == "" {
				w.WriteHeader(http.StatusNotFound)
			}
			_, _ = w.Write([]byte(body))
		}))
		_, err := get(broken.URL, "1.0.0")
		broken.Close()
		require.ErrorContains(t, err, want)
		assert.True(t, condition.From(err).Poll)
	}
}

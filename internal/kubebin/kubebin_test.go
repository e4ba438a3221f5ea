package kubebin

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"moorage.dev/moorage/internal/testkit"
)

func program(version string) []byte {
	return []byte("#!/bin/sh\necho Kubernetes " + version + "\n")
}

func install(t *testing.T, dir, version string) string {
	t.Helper()
	require.NoError(t, os.MkdirAll(dir, 0o755))
	for _, name := range programs {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), program(version), 0o755))
	}
	return dir
}

// isolate hides the machine's own programs, and returns the cache.
func isolate(t *testing.T) string {
	t.Helper()
	cache := t.TempDir()
	t.Setenv("PATH", t.TempDir())
	t.Setenv(EnvDir, "")
	t.Setenv(envCache, cache)
	return filepath.Join(cache, "kubernetes")
}

// releases serves v1.34.3 the way that Kubernetes publishes it.
type releases struct {
	url       string
	downloads atomic.Int32
	corrupt   atomic.Bool
}

func serveReleases(t *testing.T) *releases {
	t.Helper()
	r, mux := &releases{}, http.NewServeMux()
	mux.HandleFunc("/stable-1.34.txt", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "v1.34.3") })
	mux.HandleFunc("/stable-1.33.txt", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "<html>") })
	mux.HandleFunc(path.Join("/v1.34.3/bin", runtime.GOOS, runtime.GOARCH, "{file}"), func(w http.ResponseWriter, request *http.Request) {
		body := program("v1.34.3")
		switch file := request.PathValue("file"); {
		case strings.HasSuffix(file, ".sha256"):
			body = fmt.Appendf(nil, "%x", sha256.Sum256(body))
		case file == scheduler && r.corrupt.Load():
			body = body[:20]
		default:
			r.downloads.Add(1)
		}
		_, _ = w.Write(body)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func TestRealPrograms(t *testing.T) {
	want := testkit.Program(t, apiServer)
	found, err := Finder{Dir: filepath.Dir(want), Offline: true}.Find(t.Context(), DefaultVersion)
	require.NoError(t, err)
	assert.Equal(t, want, found.APIServer)
	assert.Regexp(t, `^`+DefaultVersion+`\.\d+$`, found.Version)
}

func TestSearchOrder(t *testing.T) {
	cache := isolate(t)
	setting, onPath := install(t, t.TempDir(), "v1.34.1"), install(t, t.TempDir(), "v1.34.2+vendor.1")
	other := install(t, t.TempDir(), "v1.33.0")
	t.Setenv(EnvDir, setting)
	t.Setenv("PATH", other+":"+onPath)
	for _, version := range []string{"v1.34.2", "v1.32.9", "v1.32.10"} {
		install(t, filepath.Join(cache, version, "bin"), version)
	}
	for version, dir := range map[string]string{
		"v1.34":   setting,
		"v1.34.2": onPath,
		"v1.33":   other,
		"v1.32":   filepath.Join(cache, "v1.32.10", "bin"),
		"v1.32.9": filepath.Join(cache, "v1.32.9", "bin"),
	} {
		found, err := Finder{Offline: true}.Find(t.Context(), version)
		require.NoError(t, err)
		assert.Equal(t, filepath.Join(dir, scheduler), found.Scheduler, version)
	}
	for _, version := range []string{"v1.3", "v1.32.1"} {
		_, err := Finder{Offline: true}.Find(t.Context(), version)
		assert.ErrorContains(t, err, "cannot get Kubernetes "+version)
		assert.ErrorContains(t, err, EnvDir)
	}
}

func TestBadInput(t *testing.T) {
	isolate(t)
	for _, version := range []string{"", "1.34", "v1", "v1.34.", "v1.34/../x", "v1.34 other", "v1.34\n"} {
		_, err := Finder{Offline: true}.Find(t.Context(), version)
		assert.ErrorContains(t, err, "is not a Kubernetes version")
	}
	dir := install(t, t.TempDir(), "v1.34.3")
	require.NoError(t, os.Remove(filepath.Join(dir, scheduler)))
	_, err := Finder{Dir: dir, Offline: true}.Find(t.Context(), "v1.34")
	assert.ErrorContains(t, err, scheduler+" is missing")
}

func TestDownloadsOnce(t *testing.T) {
	cache, server := isolate(t), serveReleases(t)
	var lines atomic.Int32
	finder := Finder{ReleaseURL: server.url, Progress: func(string) { lines.Add(1) }}
	var group errgroup.Group
	for _, version := range []string{"v1.34", "v1.34.3", "v1.34", "v1.34.3"} {
		group.Go(func() error {
			found, err := finder.Find(t.Context(), version)
			assert.Equal(t, "v1.34.3", found.Version)
			assert.Equal(t, filepath.Join(cache, "v1.34.3", "bin", apiServer), found.APIServer)
			return err
		})
	}
	require.NoError(t, group.Wait())
	assert.EqualValues(t, len(programs), server.downloads.Load())
	assert.EqualValues(t, len(programs)+1, lines.Load())

	require.NoError(t, os.Remove(filepath.Join(cache, "v1.34.3", "bin", scheduler)))
	found, err := finder.Find(t.Context(), "v1.34")
	require.NoError(t, err)
	assert.FileExists(t, found.Scheduler, "a damaged copy is replaced")
}

func TestFailedDownloadsLeaveNothing(t *testing.T) {
	cache, server := isolate(t), serveReleases(t)
	server.corrupt.Store(true)
	for version, want := range map[string]string{"v1.34": "has the checksum", "v1.33": `gives "<html>"`, "v1.99": "404 Not Found"} {
		_, err := Finder{ReleaseURL: server.url}.Find(t.Context(), version)
		assert.ErrorContains(t, err, want)
	}
	entries, err := os.ReadDir(cache)
	require.NoError(t, err)
	require.Len(t, entries, 1)
	assert.Equal(t, ".lock", entries[0].Name())
}

func TestMicromamba(t *testing.T) {
	cp := testkit.Program(t, "cp")
	cache, environment := isolate(t), t.TempDir()
	install(t, filepath.Join(environment, "bin"), "v1.34.3")
	standIn := fmt.Sprintf(`#!/bin/sh
case "$*" in
"create --yes --prefix $4 --override-channels --channel conda-forge kubernetes-server=1.3"[34]) %q -R %q "$4";;
*) echo "nothing provides" >&2; echo "  $8" >&2; exit 1;;
esac`, cp, environment)
	require.NoError(t, os.WriteFile(filepath.Join(os.Getenv("PATH"), "micromamba"), []byte(standIn), 0o755))

	found, err := Finder{}.Find(t.Context(), "v1.34")
	require.NoError(t, err)
	assert.Equal(t, filepath.Join(cache, "v1.34.3", "bin", apiServer), found.APIServer)
	_, err = Finder{}.Find(t.Context(), "v1.35")
	assert.ErrorContains(t, err, "nothing provides kubernetes-server=1.35")
	_, err = Finder{}.Find(t.Context(), "v1.33")
	assert.ErrorContains(t, err, "what was fetched is v1.34.3")
}

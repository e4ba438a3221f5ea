// Package addontest serves Helm charts to tests, on loopback.
package addontest

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
)

// Chart is a chart to serve.
type Chart struct {
	Name, Version string
	// Files are keyed by their path in the chart, such as templates/config.yaml. Chart.yaml may be left out.
	Files map[string]string
}

// Repository serves charts both as a Helm repository and as an OCI registry.
type Repository struct {
	// URL and OCI are its two addresses.
	URL, OCI string

	downloads atomic.Int64
}

// Downloads counts the archives that were asked for.
func (r *Repository) Downloads() int { return int(r.downloads.Load()) }

// Serve serves the charts until the test ends.
func Serve(t testing.TB, charts ...Chart) *Repository {
	t.Helper()
	type object = map[string]any
	repository, mux, entries := &Repository{}, http.NewServeMux(), map[string][]object{}
	serveJSON := func(path, mediaType string, value object) {
		body, err := json.Marshal(value)
		require.NoError(t, err)
		mux.HandleFunc("GET "+path, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", mediaType)
			_, _ = w.Write(body)
		})
	}
	for _, chart := range charts {
		archive := chart.pack(t)
		file, digest := chart.Name+"-"+chart.Version+".tgz", fmt.Sprintf("%x", sha256.Sum256(archive))
		download := func(w http.ResponseWriter, _ *http.Request) {
			repository.downloads.Add(1)
			_, _ = w.Write(archive)
		}
		mux.HandleFunc("GET /"+file, download)
		entries[chart.Name] = append(entries[chart.Name], object{"name": chart.Name, "version": chart.Version, "digest": digest, "urls": []string{file}})

		mux.HandleFunc("GET /v2/charts/"+chart.Name+"/blobs/sha256:"+digest, download)
		serveJSON("/v2/charts/"+chart.Name+"/manifests/"+chart.Version, "application/vnd.oci.image.manifest.v1+json", object{
			"schemaVersion": 2,
			"layers":        []object{{"mediaType": "application/vnd.cncf.helm.chart.content.v1.tar+gzip", "digest": "sha256:" + digest, "size": len(archive)}},
		})
	}
	serveJSON("/index.yaml", "application/yaml", object{"apiVersion": "v1", "entries": entries})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	repository.URL, repository.OCI = server.URL, "oci://"+strings.TrimPrefix(server.URL, "http://")+"/charts"
	return repository
}

// Files reads a chart's folder.
func Files(t testing.TB, folder fs.FS) map[string]string {
	t.Helper()
	files := map[string]string{}
	require.NoError(t, fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(folder, path)
		files[path] = string(text)
		return err
	}))
	return files
}

func (c Chart) pack(t testing.TB) []byte {
	t.Helper()
	files := map[string]string{"Chart.yaml": fmt.Sprintf("apiVersion: v2\nname: %s\nversion: %s\n", c.Name, c.Version)}
	maps.Copy(files, c.Files)
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	packed := tar.NewWriter(zipped)
	for path, text := range files {
		require.NoError(t, packed.WriteHeader(&tar.Header{Name: c.Name + "/" + path, Mode: 0o644, Size: int64(len(text))}))
		_, err := packed.Write([]byte(text))
		require.NoError(t, err)
	}
	require.NoError(t, packed.Close())
	require.NoError(t, zipped.Close())
	return archive.Bytes()
}

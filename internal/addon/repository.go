package addon

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"go.yaml.in/yaml/v3"
	"helm.sh/helm/v4/pkg/registry"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry/remote"

	"moorage.dev/moorage/api/v1alpha1"
)

const (
	ociScheme     = "oci://"
	maxIndexBytes = 32 << 20
	maxChartBytes = 8 << 20
)

// index is the part of a repository's index.yaml that leads to a chart.
type index struct {
	Entries map[string][]struct {
		Version string   `yaml:"version"`
		Digest  string   `yaml:"digest"`
		URLs    []string `yaml:"urls"`
	} `yaml:"entries"`
}

func fromIndex(ctx context.Context, chart v1alpha1.Chart) ([]byte, error) {
	location, err := url.Parse(strings.TrimRight(chart.Repository, "/") + "/index.yaml")
	if err != nil {
		return nil, err
	}
	text, err := httpGet(ctx, location, maxIndexBytes)
	if err != nil {
		return nil, fmt.Errorf("index.yaml: %w", err)
	}
	var listed index
	if err := yaml.Unmarshal(text, &listed); err != nil {
		return nil, errors.New("index.yaml is not a Helm repository's index")
	}
	for _, entry := range listed.Entries[chart.Name] {
		if entry.Version != chart.Version || len(entry.URLs) == 0 {
			continue
		}
		if location, err = location.Parse(entry.URLs[0]); err != nil {
			return nil, err
		}
		archive, err := httpGet(ctx, location, maxChartBytes)
		if want := strings.TrimPrefix(entry.Digest, "sha256:"); err == nil && want != "" && want != fmt.Sprintf("%x", sha256.Sum256(archive)) {
			return nil, errors.New("the archive does not have the digest that index.yaml gives")
		}
		return archive, err
	}
	return nil, errors.New("index.yaml does not list that version")
}

func httpGet(ctx context.Context, location *url.URL, limit int64) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location.String(), nil)
	if err != nil {
		return nil, err
	}
	if strings.HasSuffix(location.Path, ".tgz") {
		// Some servers call an archive gzip-encoded, and Go would then unpack it.
		request.Header.Set("Accept-Encoding", "identity")
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the server answered %s", response.Status)
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, limit+1))
	if int64(len(body)) > limit {
		return nil, tooLarge(limit)
	}
	return body, err
}

func fromRegistry(ctx context.Context, chart v1alpha1.Chart) ([]byte, error) {
	repository, err := remote.NewRepository(strings.TrimRight(strings.TrimPrefix(chart.Repository, ociScheme), "/") + "/" + chart.Name)
	if err != nil {
		return nil, err
	}
	address, _ := netip.ParseAddrPort(repository.Reference.Registry)
	repository.PlainHTTP = address.Addr().IsLoopback()
	// A tag cannot hold a plus sign, so Helm pushes it as an underscore.
	_, text, err := oras.FetchBytes(ctx, repository, strings.ReplaceAll(chart.Version, "+", "_"), oras.DefaultFetchBytesOptions)
	if err != nil {
		return nil, err
	}
	var manifest ocispec.Manifest
	if err := json.Unmarshal(text, &manifest); err != nil {
		return nil, fmt.Errorf("reading the manifest: %w", err)
	}
	for _, layer := range manifest.Layers {
		if layer.MediaType != registry.ChartLayerMediaType {
			continue
		}
		if layer.Size > maxChartBytes {
			return nil, tooLarge(maxChartBytes)
		}
		return content.FetchAll(ctx, repository, layer)
	}
	return nil, errors.New("that tag is not a Helm chart")
}

func tooLarge(limit int64) error { return fmt.Errorf("it is larger than %d MiB", limit>>20) }

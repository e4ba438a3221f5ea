package selfimage

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// Handler is a read-only registry that has this image as Repository, by its digest alone.
func (i *Image) Handler() (http.Handler, error) {
	manifest, err := i.oci.RawManifest()
	if err != nil {
		return nil, err
	}
	config, err := i.oci.RawConfigFile()
	if err != nil {
		return nil, err
	}
	configDigest, err := i.oci.ConfigName()
	if err != nil {
		return nil, err
	}
	mux := http.NewServeMux()
	serve := func(kind, digest string, mediaType types.MediaType, content io.ReaderAt, size int64) {
		mux.HandleFunc(fmt.Sprintf("GET /v2/%s/%s/%s", Repository, kind, digest), func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", string(mediaType))
			w.Header().Set("Docker-Content-Digest", digest)
			http.ServeContent(w, r, "", time.Time{}, io.NewSectionReader(content, 0, size))
		})
	}
	mux.HandleFunc("GET /v2/{$}", func(http.ResponseWriter, *http.Request) {})
	serve("manifests", i.Digest, types.OCIManifestSchema1, bytes.NewReader(manifest), int64(len(manifest)))
	serve("blobs", configDigest.String(), types.OCIConfigJSON, bytes.NewReader(config), int64(len(config)))
	for _, l := range i.layers {
		serve("blobs", l.digest.String(), types.OCIUncompressedLayer, l.file, l.size)
	}
	return mux, nil
}

// Push uploads the image with the credentials of `docker login`, and returns its name by digest.
func (i *Image) Push(ctx context.Context, reference string) (string, error) {
	tag, err := name.NewTag(reference, name.StrictValidation)
	if err != nil {
		return "", fmt.Errorf("%q does not name a registry, a repository and a tag, as registry.example.net/moorage:v1 does", reference)
	}
	if err := remote.Write(tag, i.oci, remote.WithContext(ctx), remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return "", fmt.Errorf("pushing %s: %w", tag, err)
	}
	return tag.Context().Digest(i.Digest).String(), nil
}

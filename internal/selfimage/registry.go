package selfimage

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"time"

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

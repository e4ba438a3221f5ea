package selfimage

import (
	"archive/tar"
	"errors"
	"io"
	"os"

	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
)

// authorityFiles are where Linux distributions keep their certificate authorities. Go looks at the first one first.
var authorityFiles = []string{"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem"}

// addAuthorities lets a manager that runs from the image download Talos and charts.
func (t tree) addAuthorities() {
	for _, path := range authorityFiles {
		if _, err := os.Stat(path); err == nil {
			t[authorityFiles[0]] = path
			return
		}
	}
}

// Archive writes the image as a tar file in the OCI layout.
func (i *Image) Archive(w io.Writer) (err error) {
	dir, err := os.MkdirTemp("", "moorage-image")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	path, err := layout.Write(dir, empty.Index)
	if err != nil {
		return err
	}
	if err := path.AppendImage(i.oci); err != nil {
		return err
	}
	archive := tar.NewWriter(w)
	if err := archive.AddFS(os.DirFS(dir)); err != nil {
		return err
	}
	return archive.Close()
}

package bootstrap

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"path"
	"strings"

	"sigs.k8s.io/yaml"

	"moorage.dev/moorage/deploy"
	"moorage.dev/moorage/internal/manifests"
)

// packMoorageChart returns deploy/chart as this program was built with it, with its links followed.
func packMoorageChart() (archive []byte, version string, err error) {
	var buffer bytes.Buffer
	zipped := gzip.NewWriter(&buffer)
	packed := tar.NewWriter(zipped)
	add := func(files fs.FS) error {
		return fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			content, err := fs.ReadFile(files, name)
			if err != nil {
				return err
			}
			name, own := strings.CutPrefix(name, "chart/")
			if !own {
				name = path.Join("files", name)
			}
			if err := packed.WriteHeader(&tar.Header{Name: path.Join(moorageChart, name), Mode: 0o644, Size: int64(len(content))}); err != nil {
				return err
			}
			_, err = packed.Write(content)
			return err
		})
	}
	var metadata struct {
		Version string `json:"version"`
	}
	text, err := deploy.Files.ReadFile("chart/Chart.yaml")
	err = errors.Join(err, yaml.Unmarshal(text, &metadata), add(deploy.Files), add(manifests.ChartFiles()), packed.Close(), zipped.Close())
	return buffer.Bytes(), metadata.Version, err
}

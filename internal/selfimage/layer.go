package selfimage

import (
	"archive/tar"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"maps"
	"os"
	"path"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"moorage.dev/moorage/internal/safefile"
)

// tree maps paths in the image to files of this machine.
type tree map[string]string

// layer is not compressed, so that its digest does not depend on a compressor, and building it takes a moment.
type layer struct {
	file   *os.File
	size   int64
	digest v1.Hash
}

func newLayer(dir string, files tree) (*layer, error) {
	file, err := safefile.Unnamed(dir)
	if err != nil {
		return nil, err
	}
	sum, l := sha256.New(), &layer{file: file}
	if err = files.archive(io.MultiWriter(file, sum)); err == nil {
		l.size, err = file.Seek(0, io.SeekCurrent)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	l.digest = v1.Hash{Algorithm: "sha256", Hex: hex.EncodeToString(sum.Sum(nil))}
	return l, nil
}

// archive leaves out times and owners, which would change the digest.
func (t tree) archive(w io.Writer) error {
	headers := map[string]*tar.Header{
		"/tmp":      {Typeflag: tar.TypeDir, Mode: 0o1777},
		"/etc":      {Typeflag: tar.TypeDir, Mode: 0o755},
		"/etc/mtab": {Typeflag: tar.TypeSymlink, Mode: 0o777, Linkname: "/proc/mounts"},
	}
	for name := range t {
		headers[name] = &tar.Header{Typeflag: tar.TypeReg, Mode: 0o755}
		for dir := path.Dir(name); dir != "/"; dir = path.Dir(dir) {
			headers[dir] = &tar.Header{Typeflag: tar.TypeDir, Mode: 0o755}
		}
	}
	archive := tar.NewWriter(w)
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		header := headers[name]
		header.Name = name[1:]
		if err := writeEntry(archive, header, t[name]); err != nil {
			return err
		}
	}
	return archive.Close()
}

func writeEntry(archive *tar.Writer, header *tar.Header, source string) error {
	if source == "" {
		return archive.WriteHeader(header)
	}
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	header.Size = info.Size()
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err = io.Copy(archive, file)
	return err
}

func (l *layer) content() *io.SectionReader { return io.NewSectionReader(l.file, 0, l.size) }

func (l *layer) Digest() (v1.Hash, error)             { return l.digest, nil }
func (l *layer) DiffID() (v1.Hash, error)             { return l.digest, nil }
func (l *layer) Compressed() (io.ReadCloser, error)   { return io.NopCloser(l.content()), nil }
func (l *layer) Uncompressed() (io.ReadCloser, error) { return l.Compressed() }
func (l *layer) Size() (int64, error)                 { return l.size, nil }
func (l *layer) MediaType() (types.MediaType, error)  { return types.OCIUncompressedLayer, nil }

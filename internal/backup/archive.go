// Package backup writes the embedded plane and its tenants' control planes to an archive, and brings them back.
// docs/backup.md describes the format, which every later release must read.
package backup

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"time"

	"filippo.io/age"
	"github.com/klauspost/compress/zstd"
)

const (
	format = 1
	// The header is the first member of an archive, and the checksums the last.
	headerName, sumsName = "moorage-backup.json", "SHA256SUMS"

	planeDir, clustersDir = "plane/api", "clusters"
	identityName          = "plane/identity.json"
	snapshotName          = "etcd.db"

	maxClusters      = 2000
	maxSnapshotBytes = 16 << 30
	maxFileBytes     = 64 << 10
	maxWindowBytes   = 128 << 20
	// maxPaddingBytes bounds what may follow the last member.
	maxPaddingBytes = 1 << 20

	ageMagic  = "age-encryption.org/"
	zstdMagic = "\x28\xb5\x2f\xfd"
)

// memberName matches all that may lie between the header and the checksums. No name can lead out of a directory.
var memberName = regexp.MustCompile(`^(plane/identity\.json|plane/api/(version|etcd\.db)|clusters/[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/(owner|version|confined|etcd\.db))$`)

// ErrEncrypted means that an archive was given without a key.
var ErrEncrypted = errors.New("it is encrypted")

// Header says what an archive is.
type Header struct {
	Format    int       `json:"format"`
	CreatedAt time.Time `json:"createdAt"`
	// Release is the Moorage that wrote it.
	Release string `json:"release"`
	// Cluster is the namespace/name of the one control plane in an archive that has no management plane.
	Cluster string `json:"cluster,omitempty"`
}

// writer makes an archive.
type writer struct {
	tar  *tar.Writer
	time time.Time
	sums bytes.Buffer
	// layers are closed in order.
	layers []io.Closer
}

func newWriter(out io.Writer, header Header, recipients []age.Recipient) (*writer, error) {
	w := &writer{time: header.CreatedAt}
	if len(recipients) > 0 {
		encrypted, err := age.Encrypt(out, recipients...)
		if err != nil {
			return nil, err
		}
		out, w.layers = encrypted, []io.Closer{encrypted}
	}
	compressed, err := zstd.NewWriter(out, zstd.WithEncoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	w.tar = tar.NewWriter(compressed)
	w.layers = append([]io.Closer{w.tar, compressed}, w.layers...)
	text, err := json.Marshal(header)
	if err != nil {
		return nil, err
	}
	return w, w.addBytes(headerName, append(text, '\n'))
}

func (w *writer) addBytes(name string, data []byte) error {
	return w.add(name, int64(len(data)), bytes.NewReader(data))
}

func (w *writer) add(name string, size int64, content io.Reader) error {
	if err := w.tar.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: w.time}); err != nil {
		return err
	}
	sum := sha256.New()
	_, err := io.Copy(io.MultiWriter(w.tar, sum), content)
	w.sums.WriteString(sumLine(sum.Sum(nil), name))
	return err
}

// sumLine is as sha256sum prints it.
func sumLine(sum []byte, name string) string { return fmt.Sprintf("%x  %s\n", sum, name) }

func (w *writer) finish() error {
	if err := w.addBytes(sumsName, bytes.Clone(w.sums.Bytes())); err != nil {
		return err
	}
	for _, layer := range w.layers {
		if err := layer.Close(); err != nil {
			return err
		}
	}
	return nil
}

package backup

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"io"
	"time"

	"filippo.io/age"
	"github.com/klauspost/compress/zstd"
)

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

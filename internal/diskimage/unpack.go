package diskimage

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

const (
	// headSize covers every header that is looked at; an ISO's comes last, at 32 KiB.
	headSize = 64 << 10
	// maxWindow bounds a decompressor's memory. xz -9 needs 64 MiB and zstd --long 128.
	maxWindow = 128 << 20
)

// stream is a reader whose first bytes can be looked at beforehand.
type stream struct {
	io.Reader
	head []byte
}

func (s stream) has(offset int, magic string) bool {
	return len(s.head) >= offset && bytes.HasPrefix(s.head[offset:], []byte(magic))
}

// open guards r: a few bytes of input may unpack to gigabytes, so each layer
// needs its own look at the size limit and at cancellation.
func (f fetcher) open(ctx context.Context, r io.Reader) (stream, error) {
	var read int64
	guarded := readerFunc(func(p []byte) (int, error) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		n, err := r.Read(p)
		if read += int64(n); read > f.maxSize {
			return 0, f.tooLarge()
		}
		return n, err
	})
	head, err := io.ReadAll(io.LimitReader(guarded, headSize))
	return stream{Reader: io.MultiReader(bytes.NewReader(head), guarded), head: head}, err
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

func (f fetcher) unpack(ctx context.Context, image *Image, source io.Reader) error {
	published, err := f.open(ctx, source)
	if err != nil {
		return err
	}
	decompressor, err := decompress(published)
	if err != nil {
		return fmt.Errorf("unpacking: %w", err)
	}
	defer func() { _ = decompressor.Close() }()

	plain, err := f.open(ctx, decompressor)
	if err != nil {
		return fmt.Errorf("unpacking: %w", err)
	}
	if !plain.has(257, "ustar") {
		return f.store(image, plain)
	}
	if err := f.untar(ctx, image, tar.NewReader(plain)); err != nil {
		return err
	}
	// The decompressor checks its own checksum only at the very end.
	_, err = io.Copy(io.Discard, plain)
	return err
}

func decompress(s stream) (io.ReadCloser, error) {
	switch {
	case s.has(0, xzMagic):
		r, err := newXZReader(s)
		return io.NopCloser(r), err
	case s.has(0, zstdMagic), s.has(0, "\x50\x2a\x4d\x18"): // pzstd starts with a skippable frame.
		r, err := zstd.NewReader(s, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		if err != nil {
			return nil, err
		}
		return r.IOReadCloser(), nil
	case s.has(0, gzipMagic):
		return gzip.NewReader(s)
	}
	return io.NopCloser(s), nil
}

// untar stores the archive's one disk. Files too small to be one, such as a README, are passed over.
func (f fetcher) untar(ctx context.Context, image *Image, archive *tar.Reader) error {
	const smallestDisk = 64 << 10
	var found *tar.Header
	for {
		entry, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF) && found == nil:
			return errors.New("the archive holds no disk")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("reading the archive: %w", err)
		case entry.Size < smallestDisk:
			continue
		case entry.Size > f.maxSize:
			return f.tooLarge()
		case found != nil:
			return fmt.Errorf("the archive holds both %.100q and %.100q; publish the disk by itself", found.Name, entry.Name)
		}
		found = entry
		disk, err := f.open(ctx, archive)
		if err == nil {
			err = f.store(image, disk)
		}
		if err != nil {
			return fmt.Errorf("%.100q in the archive: %w", entry.Name, err)
		}
	}
}

func (f fetcher) store(image *Image, disk stream) error {
	format, size, err := identify(disk)
	if err != nil {
		return err
	}
	if format == raw {
		image.Format = QCOW2
		image.VirtualSize, err = writeQCOW2(image.file, disk)
		return err
	}
	if size > uint64(f.maxSize) {
		return f.tooLarge()
	}
	image.Format, image.VirtualSize = format, int64(size)
	_, err = io.Copy(image.file, disk)
	return err
}

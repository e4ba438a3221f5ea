// Package diskimage turns a published disk image into a file that Proxmox can
// import, which means no compression and as few bytes as possible.
package diskimage

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"
	"time"

	"moorage.dev/moorage/internal/safefile"
)

// sizeLimit limits the download, what it unpacks to, and the disk it describes.
const sizeLimit = 64 << 30

// The formats of an Image, which are also the file extensions that Proxmox expects.
const (
	QCOW2 = "qcow2"
	VMDK  = "vmdk"
)

// Request says what to fetch.
type Request struct {
	URL string
	// SHA256, when set, is the checksum of the file as published, in hex.
	SHA256 string
	// Dir holds the image while it is open. Empty means the system's temporary directory.
	Dir string
	// Progress, when set, is called after each read of the download, on Fetch's
	// goroutine. total is -1 when the server does not say.
	Progress func(read, total int64)
}

// Image is a disk in a file without a name, so it vanishes with Close or the process.
type Image struct {
	Content *io.SectionReader
	// Format is QCOW2 or VMDK.
	Format string
	// VirtualSize is the size of the disk that a guest sees.
	VirtualSize int64
	// SourceSHA256 is the checksum of the download and ContentSHA256 that of Content.
	SourceSHA256, ContentSHA256 string

	file *os.File
}

// Close frees the image's space.
func (i *Image) Close() error { return i.file.Close() }

// ChecksumError reports a download that is not the one asked for.
type ChecksumError struct {
	Want, Got string
}

func (e *ChecksumError) Error() string {
	return fmt.Sprintf("the file's SHA-256 is %s, not %s; correct the checksum if that is the file you mean", e.Got, e.Want)
}

// Fetch downloads a qcow2, vmdk or raw disk, which may be compressed with xz,
// zstd or gzip and be the one disk in a tar archive. It goes by content, not by
// name. A raw disk becomes a sparse qcow2; the others are kept as they are.
// Errors never hold the URL's credentials or query.
func Fetch(ctx context.Context, req Request) (*Image, error) {
	return fetcher{maxSize: sizeLimit, stall: time.Minute}.fetch(ctx, req)
}

type fetcher struct {
	maxSize int64
	// stall is how long the server may stay silent.
	stall time.Duration
}

func (f fetcher) fetch(ctx context.Context, req Request) (*Image, error) {
	u, err := url.Parse(req.URL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("the image's URL is not a valid http or https URL")
	}
	req.SHA256 = strings.ToLower(strings.TrimSpace(req.SHA256))
	if sum, err := hex.DecodeString(req.SHA256); err != nil || len(sum) != 0 && len(sum) != sha256.Size {
		return nil, fmt.Errorf("checksum %q is not a SHA-256 of 64 hex digits", req.SHA256)
	}
	file, err := safefile.Unnamed(req.Dir)
	if err != nil {
		return nil, fmt.Errorf("making room for the image: %w", err)
	}
	image := &Image{file: file}
	if err := f.fill(ctx, image, req); err != nil {
		_ = image.Close()
		return nil, fmt.Errorf("fetching %s: %w", &url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}, err)
	}
	return image, nil
}

func (f fetcher) fill(ctx context.Context, image *Image, req Request) error {
	source, err := f.download(ctx, req)
	if err != nil {
		return err
	}
	defer source.close()

	if err := f.unpack(ctx, image, source); err != nil {
		return err
	}
	if image.SourceSHA256, err = source.finish(); err != nil {
		return err
	}
	if req.SHA256 != "" && req.SHA256 != image.SourceSHA256 {
		return &ChecksumError{Want: req.SHA256, Got: image.SourceSHA256}
	}
	return image.seal()
}

// seal sets the fields that describe the finished file.
func (i *Image) seal() error {
	hash := sha256.New()
	size, err := io.Copy(hash, io.NewSectionReader(i.file, 0, 1<<62))
	i.Content, i.ContentSHA256 = io.NewSectionReader(i.file, 0, size), hex.EncodeToString(hash.Sum(nil))
	return err
}

func (f fetcher) tooLarge() error {
	return fmt.Errorf("the image is larger than the limit of %g GiB; publish a smaller disk, which is grown for each guest", float64(f.maxSize)/(1<<30))
}

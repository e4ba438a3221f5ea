package image

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/diskimage"
)

const (
	checksumPrefix = "sha256:"
	// keepFor lets one download serve a retried upload, and the hosts that ask for the image soon after the first.
	keepFor = 10 * time.Minute
)

// downloads remembers each image's last download, or its failure.
type downloads struct {
	mu     sync.Mutex
	byName map[string]*download
}

type download struct {
	url, checksum string
	disk          *diskimage.Image
	err           error
	expires       time.Time
}

func checksumOf(image *v1alpha1.ProxmoxImage) string {
	return strings.ToLower(strings.TrimPrefix(image.Spec.Checksum, checksumPrefix))
}

// get returns an image's disk, which stays open until drop. Calls for one image must not overlap. begin is called before a download.
func (d *downloads) get(ctx context.Context, image *v1alpha1.ProxmoxImage, dir string, begin func() error) (*diskimage.Image, error) {
	if last := d.last(image.Name); last != nil && last.url == image.Spec.URL && time.Now().Before(last.expires) {
		if last.checksum == checksumOf(image) || last.disk != nil && last.disk.SourceSHA256 == checksumOf(image) {
			return last.disk, last.err
		}
	}
	d.drop(image.Name)
	if err := begin(); err != nil {
		return nil, err
	}
	began := time.Now()
	next := &download{url: image.Spec.URL, checksum: checksumOf(image)}
	disk, err := diskimage.Fetch(ctx, diskimage.Request{URL: next.url, SHA256: next.checksum, Dir: dir})
	next.disk, next.expires = disk, time.Now().Add(keepFor)
	if err != nil {
		// A large download that fails at its end is not repeated every few seconds.
		next.err, next.expires = explainDownload(err), time.Now().Add(min(10*time.Since(began), keepFor))
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.byName == nil {
		d.byName = map[string]*download{}
	}
	d.byName[image.Name] = next
	return next.disk, next.err
}

func (d *downloads) last(name string) *download {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.byName[name]
}

// expire drops a download that has had its time, and otherwise returns how long it has left.
func (d *downloads) expire(name string) time.Duration {
	if last := d.last(name); last != nil && time.Until(last.expires) > 0 {
		return time.Until(last.expires)
	}
	d.drop(name)
	return 0
}

func (d *downloads) drop(name string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if last := d.byName[name]; last != nil && last.disk != nil {
		_ = last.disk.Close() // The file has no name and was only read.
	}
	delete(d.byName, name)
}

func explainDownload(err error) error {
	if mismatch, ok := errors.AsType[*diskimage.ChecksumError](err); ok {
		return condition.Blocked("ChecksumMismatch", "the download has the checksum sha256:%s, not sha256:%s; correct spec.url, or spec.checksum if you trust what is served now",
			mismatch.Got, mismatch.Want).Polled()
	}
	return condition.Blocked("DownloadFailed", "%v; check spec.url, and that the machine that runs Moorage can reach it", err).Polled()
}

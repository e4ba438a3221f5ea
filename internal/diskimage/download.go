package diskimage

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// client uses the default transport, which takes its proxy from the environment.
var client = &http.Client{CheckRedirect: func(next *http.Request, earlier []*http.Request) error {
	if len(earlier) >= 10 {
		return errors.New("stopped after 10 redirects")
	}
	if earlier[len(earlier)-1].URL.Scheme == "https" && next.URL.Scheme != "https" {
		return errors.New("the server redirects from https to http; use the final URL, with a checksum")
	}
	// It would carry a signed query to the next host.
	next.Header.Del("Referer")
	return nil
}}

// download reads a response's body, hashing and counting it.
type download struct {
	fetcher
	progress    func(read, total int64)
	body        io.Reader
	hash        hash.Hash
	read, total int64
	// watchdog runs only while we wait for the server: unpacking may take longer than a stall.
	watchdog *time.Timer
	close    func()
}

func (f fetcher) download(ctx context.Context, req Request) (*download, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	watchdog := time.AfterFunc(f.stall, func() { cancel(fmt.Errorf("the server sent nothing for %s", f.stall)) })
	defer watchdog.Stop()

	response, err := get(ctx, req.URL) //nolint:bodyclose // download.close does.
	if err != nil {
		cancel(nil)
		return nil, err
	}
	d := &download{fetcher: f, progress: req.Progress, body: response.Body, hash: sha256.New(), total: response.ContentLength, watchdog: watchdog}
	d.close = func() {
		_ = response.Body.Close()
		cancel(nil)
	}
	switch {
	case response.StatusCode != http.StatusOK:
		err = fmt.Errorf("the server answered %d %s; check the URL", response.StatusCode, http.StatusText(response.StatusCode))
	case d.total > f.maxSize:
		err = f.tooLarge()
	default:
		return d, nil
	}
	d.close()
	return nil, err
}

func get(ctx context.Context, rawURL string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, rawURL, http.NoBody)
	if err != nil {
		return nil, withoutURL(err)
	}
	// Without this Go would undo a gzip encoding, and the checksum is of the published bytes.
	request.Header.Set("Accept-Encoding", "identity")
	request.Header.Set("User-Agent", "moorage")
	response, err := client.Do(request)
	return response, withoutURL(err)
}

// withoutURL drops the URLs that net/http quotes, with their queries, in its errors.
func withoutURL(err error) error {
	var quoting *url.Error
	if !errors.As(err, &quoting) {
		return err
	}
	if strings.Contains(quoting.Err.Error(), "Location header") {
		return errors.New("the server redirects to an invalid URL")
	}
	return quoting.Err
}

func (d *download) Read(p []byte) (int, error) {
	d.watchdog.Reset(d.stall)
	n, err := d.body.Read(p)
	d.watchdog.Stop()

	d.hash.Write(p[:n])
	if d.read += int64(n); d.read > d.maxSize {
		return 0, d.tooLarge()
	}
	if n > 0 && d.progress != nil {
		d.progress(d.read, d.total)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("the download broke off after %d bytes: %w", d.read, err)
	}
	return n, err
}

// finish reads whatever follows the image and returns the checksum of it all.
func (d *download) finish() (string, error) {
	_, err := io.Copy(io.Discard, d)
	return hex.EncodeToString(d.hash.Sum(nil)), err
}

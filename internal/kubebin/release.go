package kubebin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

const (
	officialReleases = "https://dl.k8s.io/release"
	maxProgramSize   = 1 << 30
	maxTextSize      = 1 << 10
)

// download puts an official release's programs in prefix/bin.
func (f Finder) download(ctx context.Context, prefix, version string) error {
	base := f.releases()
	if !exactPattern.MatchString(version) {
		latest, err := firstWord(ctx, base+"/stable-"+strings.TrimPrefix(version, "v")+".txt")
		if err != nil {
			return err
		}
		if !versionPattern.MatchString(latest) || !matches(latest, version) {
			return fmt.Errorf("%s gives %.40q as the latest release of %s", base, latest, version)
		}
		version = latest
	}
	bin := filepath.Join(prefix, "bin")
	if err := os.MkdirAll(bin, 0o755); err != nil {
		return err
	}
	for i, program := range programs {
		f.report("Downloading %s %s (%d of %d)", program, version, i+1, len(programs))
		if err := downloadVerified(ctx, f.programURL(version, runtime.GOOS, program), filepath.Join(bin, program)); err != nil {
			return err
		}
	}
	return nil
}

// DownloadKubelet writes the kubelet of an exact version to a new file, checked against the published checksum.
func (f Finder) DownloadKubelet(ctx context.Context, version, path string) error {
	if !exactPattern.MatchString(version) {
		return fmt.Errorf("%.40q is not a release of Kubernetes", version)
	}
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	return downloadVerified(ctx, f.programURL(version, "linux", "kubelet"), path)
}

func (f Finder) releases() string {
	return strings.TrimSuffix(cmp.Or(f.ReleaseURL, officialReleases), "/")
}

func (f Finder) programURL(version, system, program string) string {
	return strings.Join([]string{f.releases(), version, "bin", system, runtime.GOARCH, program}, "/")
}

func downloadVerified(ctx context.Context, url, path string) error {
	want, err := firstWord(ctx, url+".sha256")
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o755)
	if err != nil {
		return err
	}
	hash := sha256.New()
	if err := errors.Join(get(ctx, url, io.MultiWriter(file, hash), maxProgramSize), file.Sync(), file.Close()); err != nil {
		return err
	}
	if got := hex.EncodeToString(hash.Sum(nil)); got != want {
		return fmt.Errorf("%s has the checksum %s, not the published %.64q", url, got, want)
	}
	return nil
}

func firstWord(ctx context.Context, url string) (string, error) {
	var text strings.Builder
	err := get(ctx, url, &text, maxTextSize)
	word, _, _ := strings.Cut(strings.TrimSpace(text.String()), " ")
	return word, err
}

func get(ctx context.Context, url string, to io.Writer, limit int64) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, response.Status)
	}
	if _, err := io.Copy(to, http.MaxBytesReader(nil, response.Body, limit)); err != nil {
		return fmt.Errorf("reading %s: %w", url, err)
	}
	return nil
}

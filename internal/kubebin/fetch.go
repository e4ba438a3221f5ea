package kubebin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/blang/semver/v4"

	"moorage.dev/moorage/internal/safefile"
)

// fetchTimeout ends a fetch that hangs, which would otherwise hold the lock for good.
const fetchTimeout = 30 * time.Minute

func (f Finder) fromCache(ctx context.Context, version string) (Binaries, error) {
	cache, err := f.cache()
	if err != nil {
		return Binaries{}, err
	}
	if found, ok := search(ctx, cached(cache, version), version); ok {
		return found, nil
	}
	if f.Offline {
		return Binaries{}, errors.New("it is not installed, and fetching is turned off")
	}
	unlock, err := lock(ctx, cache)
	if err != nil {
		return Binaries{}, err
	}
	defer unlock()
	if found, ok := search(ctx, cached(cache, version), version); ok {
		return found, nil // fetched by whoever held the lock
	}
	if err := ctx.Err(); err != nil {
		return Binaries{}, err
	}
	return f.fetch(ctx, cache, version)
}

func (f Finder) cache() (string, error) {
	dir := cmp.Or(f.CacheDir, os.Getenv(envCache))
	if dir == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("no cache directory (%w), and %s is not set", err, envCache)
		}
		dir = filepath.Join(user, "moorage")
	}
	return filepath.Abs(filepath.Join(dir, "kubernetes"))
}

// fetch fills a staging directory and renames it, so that the cache never holds part of a release.
func (f Finder) fetch(ctx context.Context, cache, version string) (Binaries, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	staging := filepath.Join(cache, ".staging")
	if err := os.RemoveAll(staging); err != nil {
		return Binaries{}, err
	}
	defer func() { _ = os.RemoveAll(staging) }()

	install := f.download
	if _, err := exec.LookPath("micromamba"); err == nil && f.ReleaseURL == "" {
		install = f.micromamba
	}
	if err := install(ctx, staging, version); err != nil {
		return Binaries{}, err
	}
	staged, err := inspect(ctx, filepath.Join(staging, "bin"))
	if err != nil {
		return Binaries{}, err
	}
	if !matches(staged.Version, version) {
		return Binaries{}, fmt.Errorf("what was fetched is %s", staged.Version)
	}
	target := filepath.Join(cache, staged.Version)
	if err := os.RemoveAll(target); err != nil { // a damaged copy, or it would have been found
		return Binaries{}, err
	}
	if err := os.Rename(staging, target); err != nil {
		return Binaries{}, err
	}
	f.report("Kubernetes %s is in %s", staged.Version, target)
	return inspect(ctx, filepath.Join(target, "bin"))
}

func (f Finder) micromamba(ctx context.Context, prefix, version string) error {
	f.report("Installing Kubernetes %s from conda-forge", version)
	// Not --quiet, which also silences the cause of a failure.
	cmd := exec.CommandContext(ctx, "micromamba", "create", "--yes", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", "kubernetes-server="+strings.TrimPrefix(version, "v"))
	var complaint strings.Builder
	cmd.Stderr = &complaint
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("micromamba failed (%w): %.400s", err, strings.Join(strings.Fields(complaint.String()), " "))
	}
	return nil
}

func (f Finder) report(format string, args ...any) {
	if f.Progress != nil {
		f.Progress(fmt.Sprintf(format, args...))
	}
}

// lock waits until no other goroutine or process is fetching into the cache.
func lock(ctx context.Context, cache string) (unlock func(), err error) {
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return nil, err
	}
	for {
		file, err := safefile.TryLock(filepath.Join(cache, ".lock"))
		if err == nil {
			return func() { safefile.Release(file) }, nil
		}
		if errors.Is(err, safefile.ErrHeld) {
			select {
			case <-time.After(100 * time.Millisecond):
				continue
			case <-ctx.Done():
				err = ctx.Err()
			}
		}
		return nil, fmt.Errorf("locking %s: %w", cache, err)
	}
}

// cached lists the cache's program directories, the newest release first.
func cached(cache, version string) []string {
	entries, _ := os.ReadDir(cache) // an unreadable cache is an empty one
	var releases []semver.Version
	for _, entry := range entries {
		if release, err := semver.ParseTolerant(entry.Name()); err == nil && matches(entry.Name(), version) {
			releases = append(releases, release)
		}
	}
	semver.Sort(releases)
	var dirs []string
	for _, release := range slices.Backward(releases) {
		dirs = append(dirs, filepath.Join(cache, "v"+release.String(), "bin"))
	}
	return dirs
}

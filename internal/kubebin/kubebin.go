// Package kubebin finds the programs of a Kubernetes control plane, and fetches them once if they are missing.
package kubebin

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
)

// DefaultVersion is the Kubernetes version that Moorage runs where none is named.
const DefaultVersion = "v1.34"

// The environment variables that stand in for a Finder's empty fields.
const (
	EnvDir   = "MOORAGE_KUBE_BIN_DIR"
	envCache = "MOORAGE_CACHE"
)

const apiServer, controllerManager, scheduler = "kube-apiserver", "kube-controller-manager", "kube-scheduler"

var (
	programs       = []string{apiServer, controllerManager, scheduler}
	versionPattern = regexp.MustCompile(`^v1\.(0|[1-9]\d{0,3})(\.(0|[1-9]\d{0,3}))?$`)
	exactPattern   = regexp.MustCompile(`v1\.\d+\.\d+`)
	// versions remembers what each program file reported, since asking takes a large program a while.
	versions sync.Map
)

// Binaries are the absolute paths of one release's programs.
type Binaries struct {
	// Version is exact, such as "v1.34.3".
	Version                                 string
	APIServer, ControllerManager, Scheduler string
}

// Finder finds Binaries. Its zero value is ready to use, and safe for concurrent use.
type Finder struct {
	// Dir is searched first. The default is $MOORAGE_KUBE_BIN_DIR. Like PATH, it may list several directories.
	Dir string
	// CacheDir keeps what was fetched. The default is $MOORAGE_CACHE, else "moorage" in the user's cache directory.
	CacheDir string
	// Offline turns fetching off.
	Offline bool
	// ReleaseURL replaces the address of Kubernetes' official releases.
	ReleaseURL string
	// Progress, if set, is given a line for each step of a fetch.
	Progress func(message string)
}

// Find returns the programs of a version, which is a minor ("v1.34") or exact ("v1.34.3"). It looks in Dir, PATH and
// the cache, in that order, and failing those fetches into the cache.
func (f Finder) Find(ctx context.Context, version string) (Binaries, error) {
	if !versionPattern.MatchString(version) {
		return Binaries{}, fmt.Errorf("%q is not a Kubernetes version; write one such as %s or %s.3", version, DefaultVersion, DefaultVersion)
	}
	for _, dir := range filepath.SplitList(cmp.Or(f.Dir, os.Getenv(EnvDir))) {
		found, err := inspect(ctx, dir)
		if err != nil {
			return Binaries{}, fmt.Errorf("%s: %w; put %s there, or unset it", EnvDir, err, strings.Join(programs, ", "))
		}
		if matches(found.Version, version) {
			return found, nil
		}
	}
	if found, ok := search(ctx, filepath.SplitList(os.Getenv("PATH")), version); ok {
		return found, nil
	}
	found, err := f.fromCache(ctx, version)
	if err != nil {
		return Binaries{}, fmt.Errorf("cannot get Kubernetes %s: %w; choose another version, or put its %s in a directory and name that in %s",
			version, err, strings.Join(programs, ", "), EnvDir)
	}
	return found, nil
}

func search(ctx context.Context, dirs []string, version string) (Binaries, bool) {
	for _, dir := range dirs {
		if !filepath.IsAbs(dir) {
			continue // as exec.LookPath does, never run what merely lies in the working directory
		}
		if found, err := inspect(ctx, dir); err == nil && matches(found.Version, version) {
			return found, true
		}
	}
	return Binaries{}, false
}

func matches(exact, wanted string) bool {
	return exact == wanted || strings.HasPrefix(exact, wanted+".")
}

// inspect returns the programs in dir, with the version that the API server reports.
func inspect(ctx context.Context, dir string) (Binaries, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Binaries{}, err
	}
	found := Binaries{
		APIServer:         filepath.Join(dir, apiServer),
		ControllerManager: filepath.Join(dir, controllerManager),
		Scheduler:         filepath.Join(dir, scheduler),
	}
	for _, path := range []string{found.APIServer, found.ControllerManager, found.Scheduler} {
		if _, err := exec.LookPath(path); err != nil {
			return Binaries{}, fmt.Errorf("%s is missing or not executable", path)
		}
	}
	found.Version, err = versionOf(ctx, found.APIServer)
	return found, err
}

func versionOf(ctx context.Context, path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	key := fmt.Sprint(path, info.Size(), info.ModTime())
	if version, ok := versions.Load(key); ok {
		return version.(string), nil
	}
	output, err := exec.CommandContext(ctx, path, "--version").Output()
	if err != nil {
		return "", fmt.Errorf("running %s --version: %w", path, err)
	}
	version := string(exactPattern.Find(output))
	if version == "" {
		return "", fmt.Errorf("%s --version names no Kubernetes version", path)
	}
	versions.Store(key, version)
	return version, nil
}

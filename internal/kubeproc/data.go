package kubeproc

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/blang/semver/v4"
)

// Errors that Start wraps. After the first three, it has changed nothing.
var (
	// ErrDataLost means that a control plane that has run before has no data.
	ErrDataLost = errors.New("the cluster's data is missing")
	// ErrForeignData means that the data was written under another certificate authority.
	ErrForeignData = errors.New("the cluster's data belongs to another certificate authority")
	// ErrVersionSkew means that Kubernetes does not support going from the data's version to the one asked for.
	ErrVersionSkew = errors.New("unsupported change of Kubernetes version")
	// ErrPortInUse means that another program has the API server's port.
	ErrPortInUse = errors.New("the API server's port is in use")
)

// VersionFile names the Kubernetes version that last served the data, and belongs with a snapshot of it. That it
// exists says that there was data.
const VersionFile = "version"

// HasData reports whether dir holds a cluster's data.
func HasData(dir string) (bool, error) {
	logs, err := os.ReadDir(filepath.Join(dir, etcdData, "member", "wal"))
	if errors.Is(err, os.ErrNotExist) {
		return false, nil
	}
	return len(logs) > 0, err
}

// checkDataKept refuses to let an empty cluster take the place of one whose data has gone.
func checkDataKept(dir string, required bool) error {
	if _, err := os.Stat(filepath.Join(dir, VersionFile)); !required && errors.Is(err, os.ErrNotExist) {
		return nil
	}
	if found, err := HasData(dir); found || err != nil {
		return err
	}
	return fmt.Errorf("%w from %s; restore that directory from a backup", ErrDataLost, filepath.Join(dir, etcdData))
}

// checkData refuses a start that would lose or damage what is in Dir.
func (c *Config) checkData() error {
	if err := checkDataKept(c.Dir, c.RequireData); err != nil {
		return err
	}
	if found, err := HasData(c.Dir); !found {
		return err
	}
	if cert, err := os.ReadFile(c.path(caCertFile)); err == nil && !c.CA.SameKey(cert) {
		return fmt.Errorf("%w; restore the one in %s", ErrForeignData, c.path("pki"))
	}
	previous, err := os.ReadFile(c.path(VersionFile))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return CheckSkew(string(previous), c.Binaries.Version)
}

// CheckSkew refuses data that one Kubernetes version wrote for another that cannot serve it.
func CheckSkew(previous, next string) error {
	from, fromErr := semver.ParseTolerant(previous)
	to, toErr := semver.ParseTolerant(next)
	if err := errors.Join(fromErr, toErr); err != nil {
		return fmt.Errorf("comparing Kubernetes versions %q and %q: %w", previous, next, err)
	}
	if to.Minor != from.Minor && to.Minor != from.Minor+1 {
		return fmt.Errorf("%w, from v%s to v%s; use v1.%d or v1.%d", ErrVersionSkew, from, to, from.Minor, from.Minor+1)
	}
	return nil
}

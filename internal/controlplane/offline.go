package controlplane

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"

	"moorage.dev/moorage/internal/kubeproc"
)

// Directory is a control plane as the disk knows it, whether or not Moorage runs.
type Directory struct {
	Path string
	// Owner names its LocalControlPlane. It is empty for a directory that was never claimed.
	Owner types.NamespacedName
}

// Directories lists the control planes under a Reconciler's Dir.
func Directories(dir string) (found []Directory, _ error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, os.ErrNotExist) { // until the first cluster
		return nil, nil
	}
	for _, entry := range entries {
		if entry.IsDir() {
			d := Directory{Path: filepath.Join(dir, entry.Name())}
			owner, _ := os.ReadFile(filepath.Join(d.Path, ownerFile))
			d.Owner.Namespace, d.Owner.Name, _ = strings.Cut(strings.TrimSpace(string(owner)), "/")
			found = append(found, d)
		}
	}
	return found, err
}

// Stop ends the programs in these directories, which no Reconciler may be running. It never deletes data.
func Stop(directories []Directory) error {
	var group errgroup.Group
	for _, d := range directories {
		group.Go(func() error { return kubeproc.StopOrphans(d.Path) })
	}
	return group.Wait()
}

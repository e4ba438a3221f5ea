package controlplane

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"

	"moorage.dev/moorage/internal/kubeproc"
	"moorage.dev/moorage/internal/safefile"
)

// OwnerFile names the object that a directory belongs to, so that a copy of that object, id and all, can neither run
// nor delete its data.
const OwnerFile = "owner"

// Directory is a control plane as the disk knows it, whether or not Moorage runs.
type Directory struct {
	Path string
	// Owner names its LocalControlPlane. It is empty for a directory that was never claimed.
	Owner types.NamespacedName
}

// Claim makes the directory, and writes its owner there.
func (d Directory) Claim() error {
	if err := os.MkdirAll(d.Path, 0o700); err != nil {
		return err
	}
	return safefile.Keep(filepath.Join(d.Path, OwnerFile), []byte(d.Owner.String()+"\n"))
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
			owner, _ := os.ReadFile(filepath.Join(d.Path, OwnerFile))
			d.Owner.Namespace, d.Owner.Name, _ = strings.Cut(strings.TrimSpace(string(owner)), "/")
			found = append(found, d)
		}
	}
	return found, err
}

// StopAll ends the programs of the control planes under a Dir, on which no Reconciler may be running. It never deletes data.
func StopAll(dir string) error {
	directories, err := Directories(dir)
	return errors.Join(err, stopPrograms(directories))
}

func stopPrograms(directories []Directory) error {
	var group errgroup.Group
	for _, d := range directories {
		group.Go(func() error { return kubeproc.StopOrphans(d.Path) })
	}
	return group.Wait()
}

package controlplane

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/kubeproc"
)

func (r *Reconciler) directory(plane *v1alpha1.LocalControlPlane) string {
	return filepath.Join(r.Dir, plane.Spec.ID)
}

// otherOwner returns who owns the plane's directory, if that is somebody else.
func (r *Reconciler) otherOwner(plane *v1alpha1.LocalControlPlane) (string, error) {
	text, err := os.ReadFile(filepath.Join(r.directory(plane), OwnerFile))
	if owner := strings.TrimSpace(string(text)); err == nil && owner != client.ObjectKeyFromObject(plane).String() {
		return owner, nil
	} else if errors.Is(err, os.ErrNotExist) {
		return "", nil
	}
	return "", err
}

func (r *Reconciler) claimDirectory(s *scope) error {
	if owner, err := r.otherOwner(s.plane); err != nil {
		return err
	} else if owner != "" {
		return condition.Blocked("DuplicateID", "spec.id is that of LocalControlPlane %s; create this one again without id and ports", owner)
	}
	if s.hasServed() {
		return nil // if the directory is lost, leave its place free for the backup
	}
	return Directory{Path: r.directory(s.plane), Owner: client.ObjectKeyFromObject(s.plane)}.Claim()
}

// vacateDirectory stops whatever runs in the plane's directory, supervised or not, and removes it if asked to.
func (r *Reconciler) vacateDirectory(plane *v1alpha1.LocalControlPlane, remove bool) error {
	if plane.Spec.ID == "" {
		return nil
	}
	if owner, err := r.otherOwner(plane); err != nil || owner != "" {
		return err
	}
	if err := kubeproc.StopOrphans(r.directory(plane)); err != nil || !remove {
		return err
	}
	return os.RemoveAll(r.directory(plane))
}

// stopUnwanted stops the processes of control planes whose objects went while Moorage was down.
func (r *Reconciler) stopUnwanted(ctx context.Context) error {
	directories, err := Directories(r.Dir) // first, since an object exists before its directory does
	if err != nil {
		return err
	}
	var planes v1alpha1.LocalControlPlaneList
	if err := r.live.List(ctx, &planes); err != nil {
		return err
	}
	for _, plane := range planes.Items {
		directories = slices.DeleteFunc(directories, func(d Directory) bool { return filepath.Base(d.Path) == plane.Spec.ID })
	}
	return stopPrograms(directories)
}

// takeRestoredData stops a control plane for which a restore has staged data, and puts that in place.
func (r *Reconciler) takeRestoredData(s *scope) error {
	if s.plane.Spec.ID == "" || !kubeproc.HasStaged(r.directory(s.plane)) {
		return nil
	}
	if owner, err := r.otherOwner(s.plane); err != nil || owner != "" {
		return err
	}
	if err := r.stop(client.ObjectKeyFromObject(s.plane)); err != nil {
		return err
	}
	return kubeproc.TakeStaged(r.directory(s.plane))
}

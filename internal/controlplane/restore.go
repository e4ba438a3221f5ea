package controlplane

import (
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/kubeproc"
)

// OwnerFile is in a control plane's directory, and belongs with a snapshot of its data.
const OwnerFile = ownerFile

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

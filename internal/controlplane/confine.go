package controlplane

import (
	"errors"
	"os"
	"path/filepath"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/kubeproc"
)

// confinement reports whether the cluster's programs can be confined, and sets the condition that says so.
func (r *Reconciler) confinement(s *scope) (bool, error) {
	confined, err := decideConfinement(kubeproc.CanConfine(), r.directory(s.plane), os.Geteuid() == 0 && !r.DieWithParent)
	condition.Set(s.plane, v1alpha1.ConfinedCondition, confined)
	return confined == nil, err
}

// decideConfinement lets a cluster run unconfined, but never one that has run confined, or a lasting one as root.
func decideConfinement(obstacle error, dir string, lastingUnderRoot bool) (unconfined, refusal error) {
	record := filepath.Join(dir, kubeproc.ConfinedFile)
	_, err := os.Stat(record)
	switch {
	case obstacle == nil:
		return nil, nil
	case errors.Is(obstacle, kubeproc.ErrInconclusive):
		refusal = condition.Blocked("CannotConfine", "%v; check this machine's memory, process limit and temporary directory", obstacle).Polled()
		return refusal, refusal
	case lastingUnderRoot:
		refusal = condition.Blocked("CannotConfine",
			"the control plane would run as root, because it cannot be confined here: %v; run Moorage as an ordinary user, or give it CAP_SYS_ADMIN on Linux 5.12 or later", obstacle)
		return refusal, refusal
	case !errors.Is(err, os.ErrNotExist):
		refusal = condition.Blocked("CannotConfine",
			"the control plane has run confined, and now cannot be: %v; allow user namespaces and restart Moorage, or delete %s to run it unconfined", obstacle, record).Polled()
		return refusal, refusal
	}
	return condition.Blocked("Unconfined",
		"the control plane can reach all that Moorage's user can, because it cannot be confined here: %v; allow user namespaces on Linux 5.12 or later, and restart Moorage", obstacle), nil
}

package apps

import (
	"cmp"
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/image"
	"moorage.dev/moorage/internal/talos"
)

// checkPoolsFollow refuses to begin an upgrade of the control plane, which cannot be undone, if it would leave a pool
// unsupported.
func (s *clusterState) checkPoolsFollow(ctx context.Context, c client.Reader) error {
	wanted := s.cluster.Spec.Version
	if s.controlPlane.running == "" || minor(wanted) <= max(minor(s.controlPlane.running), minor(s.controlPlane.wanted)) {
		return nil
	}
	oldest := minor(wanted) - maxKubeletSkew
	for i := range s.pools {
		pool := &s.pools[i]
		var err error
		switch {
		case deleting(pool):
		case pool.Spec.Version == "" || pool.Spec.Version == wanted:
			err = checkImageRuns(ctx, c, s.tenant, chooseImage(s.cluster, pool), wanted)
		case minor(pool.Spec.Version) < oldest:
			err = condition.Blocked("VersionSkew", "its version %s would be more than %d minors behind; raise it to v1.%d first", pool.Spec.Version, maxKubeletSkew, oldest)
		}
		if err != nil {
			return fmt.Errorf("the control plane stays on %s because of KubernetesNodes %s: %w", s.controlPlane.running, pool.Name, err)
		}
	}
	for i := range s.machines.machines {
		if machine := &s.machines.machines[i]; machine.Spec.Version != "" && minor(machine.Spec.Version) < oldest {
			return condition.Blocked("VersionSkew", "the control plane stays on %s until machine %s is replaced, whose kubelet %s would be more than %d minors behind",
				s.controlPlane.running, machine.Name, machine.Spec.Version, maxKubeletSkew)
		}
	}
	return nil
}

// checkNotMidway refuses to take back an upgrade that Kamaji has accepted: it reports the old version until its last
// replica has moved, and the first has written data by then. A LocalControlPlane knows what has served its data.
func (s *clusterState) checkNotMidway() error {
	plane := s.controlPlane
	if s.on.local() || plane.running == "" || blocking(plane.problem) != nil || minor(s.cluster.Spec.Version) >= minor(plane.wanted) {
		return nil //nolint:nilerr // An upgrade that is blocked has not begun.
	}
	return condition.Blocked("VersionSkew", "the control plane is on its way to %s and cannot go back; set version to %s", plane.wanted, minorVersion(plane.wanted))
}

// checkImageRuns refuses a version of Kubernetes that the chosen image's Talos does not run. tenant is nil on KubeVirt.
func checkImageRuns(ctx context.Context, c client.Reader, tenant *v1alpha1.ProxmoxTenant, chosen imageChoice, kubernetes string) error {
	if tenant == nil {
		return checkTalosWindow(cmp.Or(chosen.Version, talos.DefaultVersion), kubernetes)
	}
	if named := cmp.Or(chosen.Version, talos.VersionInTags(chosen.Tags)); named != "" {
		return checkTalosWindow(named, kubernetes)
	}
	version, err := image.TalosVersion(ctx, c, tenant, chosen.selector())
	if err != nil {
		return err
	}
	if err := checkTalosWindow(version, kubernetes); err != nil {
		return condition.From(err).Polled() // The operator may change the image, which is not watched.
	}
	return nil
}

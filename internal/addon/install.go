package addon

import (
	"context"

	"k8s.io/client-go/rest"

	"moorage.dev/moorage/api/v1alpha1"
)

// Install brings one release to what spec says, in a cluster that has no ClusterAddon for it. Unless archive is given,
// it downloads the chart if that is needed. It touches no release but one that it made for the same owner.
func Install(ctx context.Context, cluster *rest.Config, owner string, spec v1alpha1.ClusterAddonSpec, archive []byte) error {
	server, err := serverOf(cluster)
	if err != nil {
		return err
	}
	work := &job{Owner: owner, Spec: spec, Server: server, Archive: archive, Patient: true}
	return work.ensure(ctx, newCharts())
}

// ensure downloads the chart only if the release has to change, so that a restart does not depend on any repository.
func (j *job) ensure(ctx context.Context, from *charts) error {
	if j.Archive == nil {
		j.Archive = from.cached(j.Spec.Chart)
	}
	err := j.runInChild(ctx)
	if !hasReason(err, reasonNeedsChart) {
		return err
	}
	if j.Archive, err = from.get(ctx, j.Spec.Chart); err != nil {
		return err
	}
	return j.runInChild(ctx)
}

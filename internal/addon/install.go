package addon

import (
	"context"

	"k8s.io/client-go/rest"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// Install brings one release to what spec says, in a cluster that has no ClusterAddon for it. Unless archive is given,
// it downloads the chart if that is needed. It touches no release but one that it made for the same owner.
func Install(ctx context.Context, cluster *rest.Config, owner string, spec v1alpha1.ClusterAddonSpec, archive []byte) error {
	server, err := serverOf(cluster)
	if err != nil {
		return err
	}
	work := &job{Owner: owner, Spec: spec, Server: server, Archive: archive, Patient: true}
	if err := work.runInChild(ctx); err == nil || condition.From(err).Reason != reasonNeedsChart {
		return err
	}
	if work.Archive, err = newCharts().download(ctx, spec.Chart); err != nil {
		return err
	}
	return work.runInChild(ctx)
}

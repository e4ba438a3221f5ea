package restore

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/volume"
)

func (s *survey) compareVolumes(ctx context.Context, tenant string) error {
	ledger, err := volume.TakeSurvey(ctx, s.client, s.sites, tenant)
	if err != nil {
		return err
	}
	for _, gap := range ledger.Gaps {
		s.noteGap(tenant, gap)
	}
	if len(ledger.Gaps) > 0 {
		return nil
	}
	drifts, err := ledger.Drifts(ctx, s.client)
	if err != nil {
		s.noteGap(tenant, err.Error())
	}
	for _, d := range drifts {
		change := Changed
		if d.Was == nil {
			change = Extra
		} else if d.Is == nil {
			change = Missing
		}
		s.note(change, volume.KindOf(d.Entry()), client.ObjectKeyFromObject(d.Entry()), "%s", d.Detail)
		for _, unit := range clustersOf(d) {
			s.differing[unit] = true
		}
	}
	s.drifts = append(s.drifts, drifts...)

	entries, err := volume.List(ctx, s.client, client.InNamespace(tenant))
	for _, e := range entries {
		if detail := e.GetAnnotations()[marker]; detail != "" {
			s.note(Corrected, volume.KindOf(e), client.ObjectKeyFromObject(e), "%s", detail)
		}
	}
	return err
}

// clustersOf returns the clusters that had a disk, or have it now.
func clustersOf(d volume.Drift) (units []Unit) {
	for _, e := range []volume.Entry{d.Was, d.Is} {
		if e != nil && e.Ledger().Cluster != "" {
			units = append(units, Unit{Kind: clusterKind, Namespace: e.GetNamespace(), Name: e.Ledger().Cluster})
		}
	}
	return units
}

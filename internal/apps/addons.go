package apps

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

const (
	skippedReason   = "Skipped"
	addonRetryDelay = 5 * time.Second
)

var errAddonsWait = condition.Waiting("Pending", "waiting for the control plane")

// keepAddons keeps a ClusterAddon for each add-on that is on. Its outcome is for AddonsReady alone.
func (r *ClusterReconciler) keepAddons(ctx context.Context, s *clusterState, site *v1alpha1.ProxmoxSite) error {
	switch {
	case site.Spec.Addons.Skip:
		// What is installed stays: one edit of a site must not take the network from all its clusters.
		return condition.Waiting(skippedReason, "ProxmoxSite %s skips add-ons", site.Name)
	case !s.controlPlane.endpoint.IsValid():
		return errAddonsWait
	}
	var existing v1alpha1.ClusterAddonList
	if err := r.Client.List(ctx, &existing, clusterScope(s.cluster)...); err != nil {
		return err
	}
	var problems []error
	wanted := map[string]bool{}
	for _, entry := range catalog {
		if enabled, _ := entry.choice(&s.cluster.Spec.Addons); enabled {
			wanted[addonName(s.cluster.Name, entry.chart.Name)] = true
			problems = append(problems, r.keepAddon(ctx, s, entry, site.Spec.Addons))
		} else if entry.stays {
			wanted[addonName(s.cluster.Name, entry.chart.Name)] = true
		}
	}
	var unwanted []client.Object
	for i := range existing.Items {
		if !wanted[existing.Items[i].Name] {
			unwanted = append(unwanted, &existing.Items[i])
		}
	}
	return worst(append(problems, removeAll(ctx, r.Client, unwanted))...)
}

func (r *ClusterReconciler) keepAddon(ctx context.Context, s *clusterState, entry catalogEntry, site v1alpha1.SiteAddons) error {
	addon, err := entry.render(s.cluster, s.controlPlane, site)
	if err != nil {
		return err
	}
	if err := apply(ctx, r.Client, addon); err != nil {
		return err
	}
	return needs(addon)
}

// reportAddons sets AddonsReady, and says whether the reconcile must be repeated for its sake.
func reportAddons(cluster *appsv1.Kubernetes, outcome error) (retry bool) {
	switch {
	case apierrors.IsConflict(outcome):
		return true
	case outcome != nil && condition.From(outcome).Reason == skippedReason:
		condition.SetTrue(cluster, appsv1.AddonsReadyCondition, condition.From(outcome))
		return false
	}
	condition.Set(cluster, appsv1.AddonsReadyCondition, outcome)
	return outcome != nil && condition.From(outcome).Poll
}

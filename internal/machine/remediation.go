package machine

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/site"
)

const (
	// skipForMaintenance tells Moorage's skip-remediation annotation from a user's.
	skipForMaintenance = "moorage.dev/host-maintenance"
	// returnGrace is how long a Node has to be Ready again, before health checks may have its machine.
	returnGrace = 10 * time.Minute
)

// skipRemediation keeps health checks from the machine's owner, or gives it back to them.
func (p *pass) skipRemediation(ctx context.Context, skip bool) error {
	if p.owner == nil {
		return nil
	}
	return client.IgnoreNotFound(condition.Record(ctx, p.Client, p.owner, func() {
		switch value, present := p.owner.Annotations[clusterv1.MachineSkipRemediationAnnotation]; {
		case skip && !present:
			metav1.SetMetaDataAnnotation(&p.owner.ObjectMeta, clusterv1.MachineSkipRemediationAnnotation, skipForMaintenance)
		case !skip && value == skipForMaintenance:
			delete(p.owner.Annotations, clusterv1.MachineSkipRemediationAnnotation)
		}
	}))
}

// resumeRemediation waits for the Node of a VM that was off for the maintenance, which a health check would
// otherwise find to have been silent for too long.
func (p *pass) resumeRemediation(ctx context.Context, gone bool) error {
	if p.owner == nil || p.owner.Annotations[clusterv1.MachineSkipRemediationAnnotation] != skipForMaintenance {
		return nil
	}
	ready := meta.FindStatusCondition(p.before.Status.Conditions, v1alpha1.ReadyCondition)
	back := !p.owner.Status.NodeRef.IsDefined() || meta.IsStatusConditionTrue(p.owner.Status.Conditions, clusterv1.MachineNodeReadyCondition)
	// While the machine still says that it is on a closed host, Ready's time is from the maintenance.
	overdue := ready != nil && time.Since(ready.LastTransitionTime.Time) > returnGrace &&
		meta.FindStatusCondition(p.before.Status.Conditions, v1alpha1.EvacuatedCondition) == nil
	if !gone && !back && !overdue {
		p.lookAgain = site.PollInterval
		return nil
	}
	return p.skipRemediation(ctx, false)
}

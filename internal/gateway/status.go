package gateway

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

func egressReady(vpc *appsv1.VirtualPrivateCloud) *metav1.Condition {
	return meta.FindStatusCondition(vpc.Status.Conditions, appsv1.EgressReadyCondition)
}

// report makes EgressReady true while traffic flows, and then names any lesser problem in its reason and message.
func report(vpc *appsv1.VirtualPrivateCloud, h health, obstacle error) {
	problem := h.problem
	if obstacle != nil {
		problem = condition.From(obstacle)
	}
	was := egressReady(vpc)
	wasReady := was != nil && was.Status == metav1.ConditionTrue
	switch {
	case problem == nil:
		condition.Set(vpc, appsv1.EgressReadyCondition, nil)
	case h.unknown && wasReady && problem.Progress && was.ObservedGeneration == vpc.Generation:
		// Moorage has restarted, which is no news about the gateways.
	case h.served && (wasReady || !problem.Progress) && (obstacle == nil || !problem.Progress):
		condition.SetTrue(vpc, appsv1.EgressReadyCondition, problem)
	default:
		condition.Set(vpc, appsv1.EgressReadyCondition, problem)
	}
}

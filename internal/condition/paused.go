package condition

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// SetPaused sets Cluster API's Paused condition, to be saved with the rest of status, and reports whether obj is paused.
// cluster may be nil.
func SetPaused(obj Object, cluster *clusterv1.Cluster) bool {
	next := metav1.Condition{Type: clusterv1.PausedCondition, Status: metav1.ConditionTrue, Reason: clusterv1.PausedReason, ObservedGeneration: obj.GetGeneration()}
	switch _, annotated := obj.GetAnnotations()[clusterv1.PausedAnnotation]; {
	case annotated:
		next.Message = "it has the annotation " + clusterv1.PausedAnnotation
	case cluster != nil && cluster.Spec.Paused != nil && *cluster.Spec.Paused:
		next.Message = "Cluster " + cluster.Name + " has spec.paused"
	default:
		next.Status, next.Reason = metav1.ConditionFalse, clusterv1.NotPausedReason
	}
	conditions := obj.GetConditions()
	meta.SetStatusCondition(&conditions, next)
	obj.SetConditions(conditions)
	return next.Status == metav1.ConditionTrue
}

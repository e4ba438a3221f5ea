package condition

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
)

const maxMessageBytes = 4096

// Object is a kind with conditions in its status.
type Object interface {
	client.Object
	GetConditions() []metav1.Condition
	SetConditions([]metav1.Condition)
}

// Set makes a condition true for a nil outcome, unknown for progress, and false otherwise. It reports a change.
func Set(obj Object, conditionType string, outcome error) bool {
	next := metav1.Condition{Type: conditionType, Status: metav1.ConditionTrue, Reason: conditionType, ObservedGeneration: obj.GetGeneration()}
	if outcome != nil {
		problem := From(outcome)
		next.Status, next.Reason, next.Message = metav1.ConditionFalse, problem.Reason, Shorten(problem.Message, maxMessageBytes)
		if problem.Progress {
			next.Status = metav1.ConditionUnknown
		}
	}
	conditions := obj.GetConditions()
	changed := meta.SetStatusCondition(&conditions, next)
	obj.SetConditions(conditions)
	return changed
}

// Of returns nil if obj is Ready, and otherwise its Problem.
func Of(obj Object) *Problem {
	if ready := meta.FindStatusCondition(obj.GetConditions(), v1alpha1.ReadyCondition); ready != nil {
		return Stated(ready)
	}
	return Waiting("Pending", "not looked at yet")
}

// Met reports whether a condition is true of obj's current spec.
func Met(obj Object, conditionType string) bool {
	c := meta.FindStatusCondition(obj.GetConditions(), conditionType)
	return c != nil && c.Status == metav1.ConditionTrue && c.ObservedGeneration == obj.GetGeneration()
}

// BlockedAsIs reports whether obj is blocked and its spec has not changed since, so that a reconcile is a retry.
func BlockedAsIs(obj Object) bool {
	ready := meta.FindStatusCondition(obj.GetConditions(), v1alpha1.ReadyCondition)
	return ready != nil && ready.Status == metav1.ConditionFalse && ready.ObservedGeneration == obj.GetGeneration()
}

// Needs returns nil if the dependency is Ready, and otherwise its Problem, told from the side of one who waits for it.
func Needs(kind string, dependency Object) error {
	problem := Of(dependency)
	if problem == nil {
		return nil
	}
	problem.Message = kind + " " + dependency.GetName() + ": " + problem.Message
	return problem
}

package condition

import (
	"context"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"moorage.dev/moorage/api/v1alpha1"
)

const (
	maxMessageBytes = 4096
	// maxRetryDelay is how long a fixed cause can go unnoticed.
	maxRetryDelay = 8 * time.Second
)

// Object is a kind with conditions in its status.
type Object interface {
	client.Object
	GetConditions() []metav1.Condition
	SetConditions([]metav1.Condition)
}

// Options gives a controller its workers, and the back-off that polled problems rely on.
func Options(workers int) controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: workers,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](100*time.Millisecond, maxRetryDelay),
	}
}

// Finish ends a reconcile: it sets Ready from outcome, saves status if that differs from before's, and decides on a retry.
// before is a deep copy of the object as it was read.
func Finish(ctx context.Context, c client.Client, before, obj Object, outcome error) (ctrl.Result, error) {
	if ctx.Err() != nil {
		return ctrl.Result{}, nil //nolint:nilerr // A shutdown says nothing about the object.
	}
	// A stale cache says nothing about the object.
	if apierrors.IsConflict(outcome) {
		return retry(), nil
	}
	if changed := Set(obj, v1alpha1.ReadyCondition, outcome); changed && outcome != nil && !From(outcome).Progress {
		ctrl.LoggerFrom(ctx).Info("Not ready", "reason", From(outcome).Reason, "message", outcome.Error())
	}
	if err := SaveStatus(ctx, c, before, obj); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if outcome != nil && From(outcome).Poll {
		return retry(), nil
	}
	return ctrl.Result{}, nil
}

// retry backs off like an error does, without logging the same cause at every attempt.
func retry() ctrl.Result {
	return ctrl.Result{Requeue: true} //nolint:staticcheck // RequeueAfter has no back-off.
}

// Report shows a problem and the rest of status at once, ahead of long work. It moves before along, so that Finish can follow.
func Report(ctx context.Context, c client.Client, before, obj Object, problem *Problem) error {
	Set(obj, v1alpha1.ReadyCondition, problem)
	if err := SaveStatus(ctx, c, before, obj); err != nil {
		return err
	}
	field(before, "Status").Set(field(clone(obj), "Status"))
	return nil
}

// Set makes a condition true for a nil outcome, unknown for progress, and false otherwise. It reports a change.
func Set(obj Object, conditionType string, outcome error) bool {
	next := metav1.Condition{Type: conditionType, Status: metav1.ConditionTrue, Reason: conditionType, ObservedGeneration: obj.GetGeneration()}
	if outcome != nil {
		problem := From(outcome)
		next.Status, next.Reason, next.Message = metav1.ConditionFalse, problem.Reason, problem.Message
		if problem.Progress {
			next.Status = metav1.ConditionUnknown
		}
		if len(next.Message) > maxMessageBytes {
			next.Message = strings.ToValidUTF8(next.Message[:maxMessageBytes], "") + "..."
		}
	}
	conditions := obj.GetConditions()
	changed := meta.SetStatusCondition(&conditions, next)
	obj.SetConditions(conditions)
	return changed
}

// Of returns nil if obj is Ready, and otherwise its Problem.
func Of(obj Object) *Problem {
	ready := meta.FindStatusCondition(obj.GetConditions(), v1alpha1.ReadyCondition)
	switch {
	case ready == nil:
		return Waiting("Pending", "not looked at yet")
	case ready.Status == metav1.ConditionTrue:
		return nil
	}
	return &Problem{Reason: ready.Reason, Message: ready.Message, Progress: ready.Status == metav1.ConditionUnknown}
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

// SaveStatus patches status, unless nothing changed.
func SaveStatus(ctx context.Context, c client.Client, before, obj Object) error {
	if equality.Semantic.DeepEqual(field(before, "Status").Interface(), field(obj, "Status").Interface()) {
		return nil
	}
	base := clone(obj)
	field(base, "Status").Set(field(before, "Status"))
	saved := clone(obj)
	if err := c.Status().Patch(ctx, saved, client.MergeFrom(base)); err != nil {
		return err
	}
	announce(ctx, before, saved)
	// If someone else changed the spec meanwhile, obj stays stale, so that Save conflicts.
	if saved.GetGeneration() == obj.GetGeneration() {
		field(obj, "ObjectMeta").Set(field(saved, "ObjectMeta"))
	}
	return nil
}

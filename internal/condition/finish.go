package condition

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"moorage.dev/moorage/api/v1alpha1"
)

// maxRetryDelay is how long a fixed cause can go unnoticed.
const maxRetryDelay = 8 * time.Second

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
		return Retry(), nil
	}
	if changed := Set(obj, v1alpha1.ReadyCondition, outcome); changed && outcome != nil && !From(outcome).Progress {
		ctrl.LoggerFrom(ctx).Info("Not ready", "reason", From(outcome).Reason, "message", outcome.Error())
	}
	if err := SaveStatus(ctx, c, before, obj); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if outcome != nil && From(outcome).Poll {
		return Retry(), nil
	}
	return ctrl.Result{}, nil
}

// Retry backs off like an error does, without logging the same cause at every attempt.
func Retry() ctrl.Result {
	return ctrl.Result{Requeue: true} //nolint:staticcheck // RequeueAfter has no back-off.
}

// Report shows a problem and the rest of status at once, ahead of long work.
func Report(ctx context.Context, c client.Client, before, obj Object, problem *Problem) error {
	Set(obj, v1alpha1.ReadyCondition, problem)
	return Checkpoint(ctx, c, before, obj)
}

package condition

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"

	"moorage.dev/moorage/api/v1alpha1"
)

// maxNoteBytes is below the 1 KiB at which the API server refuses an event.
const maxNoteBytes = 1000

type recorderKey struct{}

// WithEvents makes each change of Ready's reason that is saved under the returned context an event.
func WithEvents(ctx context.Context, recorder events.EventRecorder) context.Context {
	return context.WithValue(ctx, recorderKey{}, recorder)
}

func announce(ctx context.Context, before, saved Object) {
	recorder, ok := ctx.Value(recorderKey{}).(events.EventRecorder)
	was := meta.FindStatusCondition(before.GetConditions(), v1alpha1.ReadyCondition)
	is := meta.FindStatusCondition(saved.GetConditions(), v1alpha1.ReadyCondition)
	if !ok || is == nil || was != nil && was.Reason == is.Reason {
		return
	}
	severity := corev1.EventTypeNormal
	if is.Status == metav1.ConditionFalse {
		severity = corev1.EventTypeWarning
	}
	recorder.Eventf(saved, nil, severity, is.Reason, "Reconcile", "%s", Shorten(is.Message, maxNoteBytes))
}

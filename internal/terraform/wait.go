package terraform

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"moorage.dev/moorage/api/v1alpha1"
)

// awaitReady returns the object as it last saw it, also with an error.
func (h *handle) awaitReady(ctx context.Context, object *unstructured.Unstructured, timeout time.Duration) (*unstructured.Unstructured, error) {
	err := poll(ctx, timeout, func(ctx context.Context) (bool, error) {
		current, err := h.get(ctx)
		switch {
		case err != nil:
			return false, err
		case current == nil:
			return true, errors.New("it was deleted meanwhile")
		}
		object = current
		if ready, message := readiness(object); !ready {
			return false, errors.New(message)
		}
		return true, nil
	})
	return object, err
}

// readiness counts for nothing what was said of an older generation.
func readiness(object *unstructured.Unstructured) (ready bool, message string) {
	var status v1alpha1.Observed
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(entriesOf(object.Object["status"]), &status); err != nil {
		return false, err.Error()
	}
	condition := meta.FindStatusCondition(status.Conditions, v1alpha1.ReadyCondition)
	if condition == nil || condition.ObservedGeneration != object.GetGeneration() {
		return false, "Moorage has not looked at the last change yet"
	}
	return condition.Status == metav1.ConditionTrue, condition.Message
}

// poll repeats look until it is done or timeout has passed; 0 means forever. Until then, its error only says what is in the way.
func poll(ctx context.Context, timeout time.Duration, look func(context.Context) (done bool, err error)) error {
	deadline := time.Now().Add(timeout)
	for pause := 100 * time.Millisecond; ; pause = min(pause*3/2, 2*time.Second) {
		done, err := look(ctx)
		if done {
			return err
		}
		if timeout != 0 && time.Now().After(deadline) {
			return fmt.Errorf("timed out after %s: %w", timeout, err)
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("interrupted: %w", err)
		case <-time.After(pause):
		}
	}
}

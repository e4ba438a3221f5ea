package terraform

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"moorage.dev/moorage/internal/validate"
)

const (
	defaultTimeout = 15 * time.Minute
	// namespacePatience is how long a tenant that was made a moment ago may take to get its namespace.
	namespacePatience = 30 * time.Second
)

// conflictBackoff outlasts a controller that is busy with the object's status.
var conflictBackoff = wait.Backoff{Steps: 10, Duration: 10 * time.Millisecond, Factor: 1.5, Jitter: 0.5}

// create uses server-side apply for the record that it leaves, by which an import tells a default from a choice.
func (h *handle) create(ctx context.Context, spec any) (*unstructured.Unstructured, error) {
	switch existing, err := h.get(ctx); {
	case err != nil:
		return nil, err
	case existing != nil && existing.GetDeletionTimestamp() != nil:
		return nil, errors.New("one of that name is still being deleted; apply again once it is gone")
	case existing != nil:
		return nil, fmt.Errorf("it exists already; import it with the id %q, or choose another name", h.ref)
	}
	manifest, err := h.kind.object(h.version, h.ref, h.kind.spec.merge(nil, spec, nil)).MarshalJSON()
	if err != nil {
		return nil, err
	}
	var created *unstructured.Unstructured
	options := metav1.PatchOptions{FieldManager: fieldManager, FieldValidation: metav1.FieldValidationStrict}
	err = poll(ctx, namespacePatience, func(ctx context.Context) (bool, error) {
		var err error
		created, err = h.objects.Patch(ctx, h.ref.name, types.ApplyPatchType, manifest, options)
		if validate.NamespaceMissing(err) {
			return false, fmt.Errorf("there is no namespace %s, which comes from a tenant of that name", h.ref.namespace)
		}
		return true, err
	})
	return created, err
}

// update changes what the configuration owns, and keeps all else as the server has it.
func (h *handle) update(ctx context.Context, before, after any, dryRun ...string) (object *unstructured.Unstructured, err error) {
	err = retry.RetryOnConflict(conflictBackoff, func() error {
		if object, err = h.existing(ctx); err != nil {
			return err
		}
		spec := h.kind.spec.merge(before, after, object.Object["spec"])
		if reflect.DeepEqual(spec, object.Object["spec"]) {
			return nil
		}
		object.Object["spec"] = spec
		object, err = h.objects.Update(ctx, object, metav1.UpdateOptions{FieldManager: fieldManager, FieldValidation: metav1.FieldValidationStrict, DryRun: dryRun})
		return err
	})
	return object, err
}

// remove returns once the object is gone, so that what it depends on may go next. It leaves a successor of that name alone.
func (h *handle) remove(ctx context.Context, uid types.UID, timeout time.Duration) error {
	if object, err := h.get(ctx); err != nil || object == nil {
		return err
	}
	err := h.objects.Delete(ctx, h.ref.name, metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &uid}})
	if err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) {
		return err
	}
	return poll(ctx, timeout, func(ctx context.Context) (bool, error) {
		object, err := h.get(ctx)
		if err != nil {
			return false, err
		}
		if object == nil || object.GetUID() != uid {
			return true, nil
		}
		_, message := readiness(object)
		return false, fmt.Errorf("it is still being deleted: %s", message)
	})
}

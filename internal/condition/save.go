package condition

import (
	"context"
	"reflect"

	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/api/v1alpha1"
)

const deleteForMoveAnnotation = "clusterctl.cluster.x-k8s.io/delete-for-move"

// Moving reports whether clusterctl deletes obj only because it now lives elsewhere, so what it stands for must stay.
func Moving(obj client.Object) bool {
	_, ok := obj.GetAnnotations()[deleteForMoveAnnotation]
	return ok
}

// Save applies change to obj's spec or metadata and writes it, unless nothing changed. It fails with a conflict if obj
// was stale, so nothing is allocated twice. Unsaved changes to status survive.
func Save(ctx context.Context, c client.Client, obj Object, change func()) error {
	return patch(ctx, c, obj, change, client.MergeFromWithOptimisticLock{})
}

// Record is Save for a fact that holds whatever else has changed, after work too long to expect obj to be current.
func Record(ctx context.Context, c client.Client, obj Object, change func()) error {
	return patch(ctx, c, obj, change)
}

func patch(ctx context.Context, c client.Client, obj Object, change func(), opts ...client.MergeFromOption) error {
	base := clone(obj)
	change()
	if equality.Semantic.DeepEqual(base, obj) {
		return nil
	}
	saved := clone(obj)
	if err := c.Patch(ctx, saved, client.MergeFromWithOptions(base, opts...)); err != nil {
		return err
	}
	field(obj, "ObjectMeta").Set(field(saved, "ObjectMeta"))
	return nil
}

// Hold adds Moorage's finalizer.
func Hold(ctx context.Context, c client.Client, obj Object) error {
	return Save(ctx, c, obj, func() { controllerutil.AddFinalizer(obj, v1alpha1.Finalizer) })
}

// Identify adds the finalizer and, if id is empty, a new identity, in one write. id points into obj's spec.
func Identify(ctx context.Context, c client.Client, obj Object, id *string) error {
	return Save(ctx, c, obj, func() {
		if obj.GetDeletionTimestamp().IsZero() {
			controllerutil.AddFinalizer(obj, v1alpha1.Finalizer)
		}
		if *id == "" {
			*id = uuid.NewString()
		}
	})
}

// Release removes Moorage's finalizer.
func Release(ctx context.Context, c client.Client, obj Object) error {
	return client.IgnoreNotFound(Save(ctx, c, obj, func() { controllerutil.RemoveFinalizer(obj, v1alpha1.Finalizer) }))
}

func clone(obj Object) Object { return obj.DeepCopyObject().(Object) }

func field(obj Object, name string) reflect.Value {
	return reflect.ValueOf(obj).Elem().FieldByName(name)
}

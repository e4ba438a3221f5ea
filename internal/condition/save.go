package condition

import (
	"context"
	"reflect"

	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Save applies change to obj's spec or metadata and writes it, unless nothing changed. It fails with a conflict if obj
// was stale, so nothing is allocated twice. Unsaved changes to status survive.
func Save(ctx context.Context, c client.Client, obj client.Object, change func()) error {
	return patch(ctx, c, obj, change, client.MergeFromWithOptimisticLock{})
}

// Record is Save for a fact that holds whatever else has changed, after work too long to expect obj to be current.
func Record(ctx context.Context, c client.Client, obj client.Object, change func()) error {
	return patch(ctx, c, obj, change)
}

func patch(ctx context.Context, c client.Client, obj client.Object, change func(), opts ...client.MergeFromOption) error {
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

// Checkpoint is SaveStatus in the middle of a reconcile. It moves before along, so that Finish can follow.
func Checkpoint(ctx context.Context, c client.Client, before, obj Object) error {
	if err := SaveStatus(ctx, c, before, obj); err != nil {
		return err
	}
	field(before, "Status").Set(field(clone(obj), "Status"))
	return nil
}

// EditStatus is Save for a status that others write too. It fails with a conflict if obj was stale, since a merge patch
// replaces whole lists.
func EditStatus(ctx context.Context, c client.Client, obj client.Object, change func()) error {
	base := clone(obj)
	if change(); equality.Semantic.DeepEqual(base, obj) {
		return nil
	}
	return c.Status().Patch(ctx, obj, client.MergeFromWithOptions(base, client.MergeFromWithOptimisticLock{}))
}

func clone[T client.Object](obj T) T { return obj.DeepCopyObject().(T) }

func field(obj client.Object, name string) reflect.Value {
	return reflect.ValueOf(obj).Elem().FieldByName(name)
}

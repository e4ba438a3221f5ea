package condition

import (
	"context"

	"github.com/google/uuid"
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

package broker

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/internal/condition"
)

// need reads an object from the cache, or waits for it.
func (s *session) need(ctx context.Context, t task, obj client.Object) error {
	err := s.cache.Get(ctx, t.key(), obj)
	if apierrors.IsNotFound(err) {
		return waitFor(t, "%s %s does not exist", t.kind, t.name)
	}
	return err
}

// confirm fails unless the cached object is the current one. Nothing is deleted on the word of a cache.
func (s *session) confirm(ctx context.Context, obj client.Object) error {
	live := obj.DeepCopyObject().(client.Object)
	err := s.api.Get(ctx, client.ObjectKeyFromObject(obj), live)
	if apierrors.IsNotFound(err) || err == nil && live.GetResourceVersion() != obj.GetResourceVersion() {
		return apierrors.NewConflict(corev1.Resource("object"), obj.GetName(), errors.New("it has changed"))
	}
	return err
}

func deleting(obj client.Object) bool { return !obj.GetDeletionTimestamp().IsZero() }

func (s *session) hold(ctx context.Context, obj client.Object, finalizer string) error {
	return condition.Save(ctx, s.api, obj, func() { controllerutil.AddFinalizer(obj, finalizer) })
}

func (s *session) letGo(ctx context.Context, obj client.Object, finalizer string) error {
	return client.IgnoreNotFound(condition.Save(ctx, s.api, obj, func() { controllerutil.RemoveFinalizer(obj, finalizer) }))
}

// remove deletes exactly the object that was read.
func (s *session) remove(ctx context.Context, obj client.Object) error {
	if deleting(obj) {
		return nil
	}
	return client.IgnoreNotFound(s.api.Delete(ctx, obj, client.Preconditions{UID: new(obj.GetUID())}))
}

package condition

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
)

// Requests lists objects and asks for a reconcile of those that are affected. affected must not change them.
func Requests[T client.Object](ctx context.Context, c client.Reader, list client.ObjectList, affected func(T) bool, opts ...client.ListOption) []ctrl.Request {
	var requests []ctrl.Request
	err := c.List(ctx, list, append(opts, client.UnsafeDisableDeepCopy)...)
	if err == nil {
		err = meta.EachListItem(list, func(item runtime.Object) error {
			if obj := item.(T); affected(obj) {
				requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(obj)})
			}
			return nil
		})
	}
	if err != nil && ctx.Err() == nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot list what a change affects")
	}
	return requests
}

// Wake handles an event with Requests in the namespace that its object gives, or in all if that is empty.
func Wake[T client.Object](c client.Reader, empty client.ObjectList, namespace func(client.Object) string, affected func(T) bool) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []ctrl.Request {
		return Requests(ctx, c, empty.DeepCopyObject().(client.ObjectList), affected, client.InNamespace(namespace(obj)))
	})
}

// Deleted passes neither creations nor updates.
func Deleted() predicate.Predicate {
	return predicate.Funcs{CreateFunc: func(event.CreateEvent) bool { return false }, UpdateFunc: func(event.UpdateEvent) bool { return false }}
}

// ReadinessChanged passes an update only if it changes the spec, or whether and why the object is Ready.
func ReadinessChanged() predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		was, is := Of(e.ObjectOld.(Object)), Of(e.ObjectNew.(Object))
		return e.ObjectOld.GetGeneration() != e.ObjectNew.GetGeneration() || (was == nil) != (is == nil) || was != nil && *was != *is
	}}
}

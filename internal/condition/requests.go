package condition

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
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

// ReadinessChanged passes an update only if it changes the spec, or whether and why the object is Ready.
func ReadinessChanged() predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		was, is := Of(e.ObjectOld.(Object)), Of(e.ObjectNew.(Object))
		return e.ObjectOld.GetGeneration() != e.ObjectNew.GetGeneration() || (was == nil) != (is == nil) || was != nil && *was != *is
	}}
}

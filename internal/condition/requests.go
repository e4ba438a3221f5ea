package condition

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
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

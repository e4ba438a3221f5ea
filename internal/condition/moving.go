package condition

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// MarkMoving makes obj Moving, so that it can be deleted without what it stands for.
func MarkMoving(ctx context.Context, c client.Client, obj client.Object) error {
	return c.Patch(ctx, obj, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"annotations":{%q:""}}}`, deleteForMoveAnnotation)))
}

// UnmarkMoving takes that mark from a copy in memory.
func UnmarkMoving(obj client.Object) { delete(obj.GetAnnotations(), deleteForMoveAnnotation) }

package adopt

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// edit changes an object as it is now, unless that is another of the same name. It leaves object up to date.
func edit(ctx context.Context, c client.Client, object client.Object, change func() error) error {
	uid := object.GetUID()
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if err := c.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil {
			return err
		}
		if object.GetUID() != uid {
			return fmt.Errorf("%s was replaced meanwhile", object.GetName())
		}
		before := object.DeepCopyObject().(client.Object)
		if err := change(); err != nil || equality.Semantic.DeepEqual(before, object) {
			return err
		}
		return c.Patch(ctx, object, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	})
}

// exists reads an object, and tells its absence from a failure.
func exists(ctx context.Context, c client.Reader, key client.ObjectKey, object client.Object) (bool, error) {
	err := c.Get(ctx, key, object)
	return err == nil, client.IgnoreNotFound(err)
}

func named[T any, P interface {
	*T
	client.Object
}](items []T, namespace, name string) P {
	for i := range items {
		if item := P(&items[i]); item.GetName() == name && item.GetNamespace() == namespace {
			return item
		}
	}
	return nil
}

// read returns an object of the cluster's namespace in its preferred version, or nil.
func (p *planner) read(ctx context.Context, group, kind, name string) (*unstructured.Unstructured, error) {
	mapping, err := p.management.RESTMapper().RESTMapping(schema.GroupKind{Group: group, Kind: kind})
	if meta.IsNoMatchError(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(mapping.GroupVersionKind)
	if found, err := exists(ctx, p.management, client.ObjectKey{Namespace: p.cluster.Namespace, Name: name}, object); !found {
		return nil, err
	}
	return object, nil
}

func textAt(object *unstructured.Unstructured, path ...string) string {
	text, _, _ := unstructured.NestedString(object.Object, path...) // Any other type is as good as missing.
	return text
}

func ownedBy(object, owner metav1.Object) bool {
	for _, ref := range object.GetOwnerReferences() {
		if ref.UID == owner.GetUID() {
			return true
		}
	}
	return false
}

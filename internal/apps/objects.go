package apps

import (
	"context"
	"encoding/json"
	"reflect"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func deleting(obj client.Object) bool { return !obj.GetDeletionTimestamp().IsZero() }

func kindOf(obj client.Object) string {
	if other, ok := obj.(*unstructured.Unstructured); ok {
		return other.GetKind()
	}
	return reflect.TypeOf(obj).Elem().Name()
}

func overwrite(obj, with client.Object) {
	reflect.ValueOf(obj).Elem().Set(reflect.ValueOf(with).Elem())
}

func blank(like client.Object) client.Object {
	if other, ok := like.(*unstructured.Unstructured); ok {
		return other.NewEmptyInstance().(client.Object)
	}
	return reflect.New(reflect.TypeOf(like).Elem()).Interface().(client.Object)
}

// getFresh asks the API server before it believes that an object is missing: it may have been made a moment ago.
func getFresh(ctx context.Context, cache, live client.Reader, key client.ObjectKey, obj client.Object) error {
	if err := cache.Get(ctx, key, obj); !apierrors.IsNotFound(err) {
		return err
	}
	return live.Get(ctx, key, obj)
}

func listAll(ctx context.Context, c client.Reader, in scope, lists ...client.ObjectList) ([]client.Object, error) {
	var objects []client.Object
	for _, list := range lists {
		if err := c.List(ctx, list, in...); err != nil {
			return nil, err
		}
		err := meta.EachListItem(list, func(item runtime.Object) error {
			objects = append(objects, item.(client.Object))
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return objects, nil
}

// foreign makes an object of another provider's kind. spec may be nil.
func foreign(kind schema.GroupVersionKind, metadata metav1.ObjectMeta, spec any) *unstructured.Unstructured {
	text, err := json.Marshal(struct {
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     any               `json:"spec,omitempty"`
	}{metadata, spec})
	utilruntime.Must(err)
	obj := &unstructured.Unstructured{}
	utilruntime.Must(utiljson.Unmarshal(text, &obj.Object))
	obj.SetGroupVersionKind(kind)
	return obj
}

func foreignList(kind schema.GroupVersionKind) client.ObjectList {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	return list
}

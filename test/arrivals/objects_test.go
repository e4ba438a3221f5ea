package arrivals

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
)

// create waits for the kinds and namespaces that it needs.
func create(t *testing.T, c client.Client, namespace, format string, args ...any) []*unstructured.Unstructured {
	t.Helper()
	objects := lab.Parse(t, fmt.Sprintf(format, args...))
	for _, object := range objects {
		if object.GetNamespace() == "" {
			object.SetNamespace(namespace)
		}
		testkit.Eventually(t, func() error {
			err := c.Create(t.Context(), object)
			require.False(t, apierrors.IsInvalid(err) || apierrors.IsAlreadyExists(err), "%v", err)
			return err
		})
	}
	return objects
}

func patch(t *testing.T, c client.Client, object client.Object, format string, args ...any) {
	t.Helper()
	require.NoError(t, c.Patch(t.Context(), object, lab.MergePatch(t, fmt.Sprintf(format, args...))))
}

// await reads an object until it is as wanted.
func await[T client.Object](t *testing.T, c client.Client, object T, wanted func(T) bool) {
	t.Helper()
	testkit.Eventually(t, func() error {
		if err := c.Get(t.Context(), client.ObjectKeyFromObject(object), object); err != nil || wanted(object) {
			return err
		}
		return fmt.Errorf("not as wanted: %+v", object)
	})
}

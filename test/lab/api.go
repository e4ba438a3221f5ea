package lab

import (
	"fmt"

	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/condition"
)

// Named places an object in the lab's namespace.
func (l *Lab) Named(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: l.Name, Name: name}
}

// Create creates objects.
func (l *Lab) Create(objects ...client.Object) {
	l.T.Helper()
	for _, object := range objects {
		require.NoError(l.T, l.Env.Client.Create(l.T.Context(), object))
	}
}

// Delete asks for an object's deletion.
func (l *Lab) Delete(object client.Object) {
	l.T.Helper()
	require.NoError(l.T, l.Env.Client.Delete(l.T.Context(), object))
}

// Read replaces an object with what the API server holds.
func (l *Lab) Read(object client.Object) error {
	return l.Env.Client.Get(l.T.Context(), client.ObjectKeyFromObject(object), object)
}

// Edit reads an object and changes it as its user would, whatever the controllers write meanwhile.
func (l *Lab) Edit(object client.Object, change func()) {
	l.T.Helper()
	require.NoError(l.T, l.Read(object))
	before := object.DeepCopyObject().(client.Object)
	change()
	require.NoError(l.T, l.Env.Client.Patch(l.T.Context(), object, client.MergeFrom(before)))
}

// Ready reads an object, and says why it is not Ready.
func (l *Lab) Ready(object condition.Object) error {
	if err := l.Read(object); err != nil {
		return err
	}
	if problem := condition.Of(object); problem != nil {
		return fmt.Errorf("%T %s is not Ready: %s: %w", object, object.GetName(), problem.Reason, problem)
	}
	return nil
}

// Gone returns nil if an object does not exist.
func (l *Lab) Gone(object client.Object) error {
	err := l.Read(object)
	if apierrors.IsNotFound(err) {
		return nil
	}
	if err != nil {
		return err
	}
	var why []metav1.Condition
	if reporting, ok := object.(condition.Object); ok {
		why = reporting.GetConditions()
	}
	return fmt.Errorf("%T %s still exists, with the finalizers %v: %v", object, object.GetName(), object.GetFinalizers(), why)
}

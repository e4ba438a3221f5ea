package apps

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/condition"
)

const (
	fieldOwner = client.FieldOwner("moorage-apps")
	// appliedAnnotation is the digest of what was last applied. It shows that a field was dropped since.
	appliedAnnotation = "moorage.dev/applied"
	// createOnly is a resource version that no object has, so an apply with it creates or conflicts.
	createOnly = "1"
)

// apply makes the objects exist as rendered, in order, and leaves in each what the API server holds.
// It writes nothing that is already so, and nothing at all if any of the names is taken.
func apply(ctx context.Context, c client.Client, objects ...client.Object) error {
	existing := make([]client.Object, len(objects))
	for i, obj := range objects {
		found, err := find(ctx, c, obj)
		if err != nil {
			return err
		}
		existing[i] = found
	}
	for i, obj := range objects {
		if err := applyOne(ctx, c, obj, existing[i]); err != nil {
			return err
		}
	}
	return nil
}

// ensure is apply for an object that never changes: one that exists stays as it is, however it would be rendered today.
func ensure(ctx context.Context, c client.Client, obj client.Object) error {
	existing, err := find(ctx, c, obj)
	switch {
	case err != nil:
		return err
	case existing == nil:
		return applyOne(ctx, c, obj, nil)
	}
	overwrite(obj, existing)
	return nil
}

// load replaces a rendered object with the one that exists, which must be ours.
func load(ctx context.Context, c client.Reader, obj client.Object) error {
	existing, err := find(ctx, c, obj)
	switch {
	case err != nil:
		return err
	case existing == nil:
		return pending(obj)
	}
	overwrite(obj, existing)
	return nil
}

// find returns the object with obj's name, or nil. It fails if that object is not ours, or is on its way out.
func find(ctx context.Context, c client.Reader, obj client.Object) (client.Object, error) {
	existing := blank(obj)
	if err := c.Get(ctx, client.ObjectKeyFromObject(obj), existing); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	has, wants := existing.GetLabels(), obj.GetLabels()
	if has[ClusterLabel] != wants[ClusterLabel] || has[PoolLabel] != wants[PoolLabel] {
		return nil, condition.Blocked("NameTaken", "%s %s exists and was made for something else; remove it, or choose another name",
			kindOf(obj), obj.GetName()).Polled()
	}
	if deleting(existing) {
		return nil, condition.Waiting("Deleting", "waiting for the old %s %s to go", kindOf(obj), obj.GetName())
	}
	return existing, nil
}

func applyOne(ctx context.Context, c client.Client, obj, existing client.Object) error {
	if err := write(ctx, c, obj, existing); err != nil {
		return fmt.Errorf("applying %s %s: %w", kindOf(obj), obj.GetName(), err)
	}
	return nil
}

func write(ctx context.Context, c client.Client, obj, existing client.Object) error {
	wanted, err := manifest(c, obj)
	if err != nil {
		return err
	}
	if existing == nil {
		// The cache may lag, and what it has not seen must not be taken over.
		wanted.SetResourceVersion(createOnly)
	} else {
		if upToDate(wanted, existing) {
			overwrite(obj, existing)
			return nil
		}
		wanted.SetUID(existing.GetUID())
	}
	err = c.Apply(ctx, client.ApplyConfigurationFromUnstructured(wanted), fieldOwner, client.ForceOwnership)
	if apierrors.IsInvalid(err) {
		return condition.Blocked("Invalid", "%v", err)
	}
	if err != nil {
		return err
	}
	if other, ok := obj.(*unstructured.Unstructured); ok {
		other.Object = wanted.Object
		return nil
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(wanted.Object, obj)
}

func manifest(c client.Client, obj client.Object) (*unstructured.Unstructured, error) {
	kind, err := c.GroupVersionKindFor(obj)
	if err != nil {
		return nil, err
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj.DeepCopyObject())
	if err != nil {
		return nil, err
	}
	delete(content, "status")
	wanted := &unstructured.Unstructured{Object: content}
	wanted.SetGroupVersionKind(kind)
	// An autoscaler's change of replicas is no reason to write.
	steady := wanted.DeepCopy()
	steady.SetResourceVersion("")
	unstructured.RemoveNestedField(steady.Object, "spec", "replicas")
	return wanted, unstructured.SetNestedField(content, digest(steady.Object), "metadata", "annotations", appliedAnnotation)
}

// upToDate reports whether wanted is what was last applied, and nobody has changed any of it since.
func upToDate(wanted *unstructured.Unstructured, existing client.Object) bool {
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(existing)
	for _, part := range []string{"spec", "data", "rules", "subjects"} {
		if err != nil || wanted.Object[part] != nil && !equality.Semantic.DeepDerivative(wanted.Object[part], content[part]) {
			return false
		}
	}
	disowned := func(owner metav1.OwnerReference) bool {
		return !slices.ContainsFunc(existing.GetOwnerReferences(), func(ref metav1.OwnerReference) bool { return ref.UID == owner.UID })
	}
	return !slices.ContainsFunc(wanted.GetOwnerReferences(), disowned) &&
		equality.Semantic.DeepDerivative(wanted.GetLabels(), existing.GetLabels()) &&
		equality.Semantic.DeepDerivative(wanted.GetAnnotations(), existing.GetAnnotations())
}

package broker

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/condition"
)

// existing returns the metadata of the object with obj's name, or nil.
func (s *session) existing(ctx context.Context, obj client.Object) (client.Object, error) {
	gvk, err := s.api.GroupVersionKindFor(obj)
	if err != nil {
		return nil, err
	}
	found := metadataOf(gvk.GroupVersion().String(), kind(gvk.Kind))
	if err := s.api.Get(ctx, client.ObjectKeyFromObject(obj), found); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return found, nil
}

// An application is what was last applied to an object, and the version that this left.
type application struct {
	digest  [sha256.Size]byte
	version string
}

// apply takes over nothing that the cluster's administrator made, and does not repeat itself while one part keeps failing.
func (s *session) apply(ctx context.Context, obj client.Object) error {
	gvk, err := s.api.GroupVersionKindFor(obj)
	if err != nil {
		return err
	}
	existing, err := s.existing(ctx, obj)
	if err != nil {
		return err
	}
	if existing != nil && !managed(existing) {
		return condition.Blocked("NameTaken", "the cluster has a %s %s that Moorage did not make; delete it, or choose another name", gvk.Kind, obj.GetName()).Polled()
	}
	text, err := json.Marshal(obj)
	if err != nil {
		return err
	}
	name, digest := kind(gvk.Kind).of(obj), sha256.Sum256(text)
	if existing != nil && s.applied[name] == (application{digest, existing.GetResourceVersion()}) {
		return nil
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return err
	}
	delete(content, "status")
	wanted := &unstructured.Unstructured{Object: content}
	wanted.SetGroupVersionKind(gvk)
	if err := s.api.Apply(ctx, client.ApplyConfigurationFromUnstructured(wanted), client.ForceOwnership); err != nil {
		return fmt.Errorf("the cluster refuses %s %s: %w", gvk.Kind, obj.GetName(), err)
	}
	s.applied[name] = application{digest, wanted.GetResourceVersion()}
	return nil
}

func (s *session) uninstall(ctx context.Context, objects ...client.Object) error {
	for _, obj := range objects {
		existing, err := s.existing(ctx, obj)
		if existing != nil && managed(existing) {
			err = s.remove(ctx, existing)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

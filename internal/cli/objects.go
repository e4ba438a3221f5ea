package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/document"
	"moorage.dev/moorage/internal/scheme"
)

// target is an object as it is sent to the server, and the document that it came from.
type target struct {
	*unstructured.Unstructured
	source document.Document
}

// documentsOf lets a command apply objects that it made itself.
func documentsOf(objects ...client.Object) ([]document.Document, error) {
	kinds := scheme.New()
	documents := make([]document.Document, len(objects))
	for i, object := range objects {
		kind, err := apiutil.GVKForObject(object, kinds)
		if err != nil {
			return nil, err
		}
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object.DeepCopyObject())
		if err != nil {
			return nil, err
		}
		documents[i].Object = &unstructured.Unstructured{Object: content}
		documents[i].Object.SetGroupVersionKind(kind)
	}
	return documents, nil
}

// targets gives each document its namespace, and sorts them so that an object follows those that it needs.
func (a *app) targets(c *connection, documents []document.Document) ([]target, error) {
	var targets []target
	var errs []error
	for _, d := range documents {
		t := target{d.Declared(), d}
		t.SetGroupVersionKind(c.served(t.GroupVersionKind()))
		switch namespaced, err := c.IsObjectNamespaced(t.Unstructured); {
		case meta.IsNoMatchError(err):
			errs = append(errs, fmt.Errorf("%s: the management API does not serve this kind in %s", d.Describe("kind"), t.GetAPIVersion()))
		case err != nil:
			return nil, err
		case t.GetName() == "":
			errs = append(errs, fmt.Errorf("%s: metadata.name: give the object a name", d.Describe("metadata.name")))
		case !namespaced:
			t.SetNamespace("")
		case t.GetNamespace() == "":
			t.SetNamespace(c.namespace)
		case a.namespace != "" && t.GetNamespace() != a.namespace:
			errs = append(errs, fmt.Errorf("%s: metadata.namespace: %q differs from --namespace %s; drop one of them",
				d.Describe("metadata.namespace"), t.GetNamespace(), a.namespace))
		}
		targets = append(targets, t)
	}
	slices.SortStableFunc(targets, func(a, b target) int { return a.stage() - b.stage() })
	return targets, errors.Join(errs...)
}

// stage orders objects: a site needs its tokens, tenants and images need their site, and the rest needs a tenant.
func (t target) stage() int {
	switch kind := t.GroupVersionKind(); {
	case kind == namespaceKind:
		return 0
	case t.GetNamespace() == v1alpha1.SystemNamespace:
		return 1
	case kind.GroupKind() == siteKind.GroupKind():
		return 2
	case t.GetNamespace() == "":
		return 3
	}
	return 4
}

// blank returns an empty object to read the target into.
func (t target) blank() *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	object.SetGroupVersionKind(t.GroupVersionKind())
	return object
}

// resourceName names an object as kubectl does, such as proxmoxsite.moorage.dev/lab.
func resourceName(object *unstructured.Unstructured) string {
	return strings.ToLower(object.GroupVersionKind().GroupKind().String()) + "/" + object.GetName()
}

// Package validate runs the API server's own checks on manifests, with no server.
package validate

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/internal/document"
	"moorage.dev/moorage/internal/manifests"
	"moorage.dev/moorage/internal/scheme"
)

// Result is what an API server would say if asked to create one object.
type Result struct {
	// Document is the one that was checked, in the form to send to a server.
	Document document.Document
	// Unchecked marks a kind whose schema Moorage does not have.
	Unchecked bool
	Errors    []Problem
	Warnings  []string
}

// Check checks each document, and that no object is given twice. If namespace is set, namespaced objects must be
// in it or name none.
func Check(ctx context.Context, documents []document.Document, namespace string) ([]Result, error) {
	type identity struct {
		kind            schema.GroupKind
		namespace, name string
	}
	known := loadCatalog()
	seen := map[identity]document.Document{}
	results := make([]Result, len(documents))
	for i, d := range documents {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		d.Object = known.withoutNulls(d.Declared())
		object := d.Object.DeepCopy()
		object.SetGroupVersionKind(usualKind(object))
		result, err := known.check(ctx, object, namespace)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", d.Describe(""), err)
		}
		known.suggest(object.GroupVersionKind(), &result)
		id := identity{object.GroupVersionKind().GroupKind(), object.GetNamespace(), object.GetName()}
		if first, twice := seen[id]; twice && id.name != "" {
			result.Errors = append(result.Errors, Problem{"metadata.name", "this object is also at " + first.Position("") + "; keep one of them"})
		} else {
			seen[id] = d
		}
		result.Document = d
		results[i] = result
	}
	return results, nil
}

// usualKind undoes the apps kinds' other group, in which they have the same rules.
func usualKind(object *unstructured.Unstructured) schema.GroupVersionKind {
	kind := object.GroupVersionKind()
	if kind.Group == appsv1.AlternateGroup {
		kind.Group = appsv1.GroupVersion.Group
	}
	return kind
}

// catalog is every kind that can be checked.
type catalog struct {
	custom   map[schema.GroupVersionKind]*customKind
	builtIn  *runtime.Scheme
	policies []policy
	// ours has the served kinds of each of Moorage's groups.
	ours map[string][]string
}

var loadCatalog = sync.OnceValue(func() *catalog {
	c := &catalog{custom: customKinds(manifests.CRDs()), builtIn: scheme.New(), policies: loadPolicies(), ours: map[string][]string{}}
	for kind := range c.custom {
		c.ours[kind.Group] = append(c.ours[kind.Group], kind.Kind)
	}
	maps.Copy(c.custom, customKinds(manifests.Core.CRDs()))
	return c
})

// withoutNulls drops keys that have nothing under them. The server does so itself, except in a server-side apply.
func (c *catalog) withoutNulls(object *unstructured.Unstructured) *unstructured.Unstructured {
	if custom, ok := c.custom[usualKind(object)]; ok {
		if rules, err := custom.rules(); err == nil {
			defaulting.PruneNonNullableNullsWithoutDefaults(object.Object, rules.structure)
		}
	}
	return object
}

func (c *catalog) check(ctx context.Context, object *unstructured.Unstructured, namespace string) (Result, error) {
	kind := object.GroupVersionKind()
	if custom, ok := c.custom[kind]; ok {
		result, err := custom.check(ctx, object, namespace)
		if err != nil || len(result.Errors) > 0 {
			return result, err
		}
		return result, admit(ctx, c.policies, custom.resource, object, &result)
	}
	if _, ours := c.ours[kind.Group]; !ours && c.builtIn.Recognizes(kind) {
		problems, err := checkBuiltIn(c.builtIn, object, namespace)
		return Result{Errors: problems}, err
	}
	problems := c.unknownKind(kind)
	return Result{Errors: problems, Unchecked: len(problems) == 0}, nil
}

// unknownKind has no problem with a kind that someone else may serve.
func (c *catalog) unknownKind(kind schema.GroupVersionKind) []Problem {
	served, ours := c.ours[kind.Group]
	if !ours && kind.Group != "" {
		return nil
	}
	for known := range c.custom {
		if known.Kind == kind.Kind && c.ours[known.Group] != nil {
			return []Problem{{"apiVersion", fmt.Sprintf("%s is not served in %s; use %s", kind.Kind, kind.GroupVersion(), known.GroupVersion())}}
		}
	}
	reason := fmt.Sprintf("%q is not served in %s", kind.Kind, kind.GroupVersion())
	if ours {
		reason += "; that group has " + strings.Join(slices.Sorted(slices.Values(served)), ", ")
	}
	return []Problem{{"kind", reason}}
}

// place gives the object the namespace that it would be created in.
func place(object *unstructured.Unstructured, namespaced bool, requested string) []Problem {
	switch own := object.GetNamespace(); {
	case !namespaced:
		object.SetNamespace("")
	case own == "" && requested == "":
		object.SetNamespace("default")
	case own == "":
		object.SetNamespace(requested)
	case requested != "" && own != requested:
		return []Problem{{"metadata.namespace", fmt.Sprintf("%q differs from --namespace %s; drop one of them", own, requested)}}
	}
	return nil
}

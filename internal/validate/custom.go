package validate

import (
	"context"
	"fmt"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/registry/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// customKind is one served version of a CRD.
type customKind struct {
	resource   schema.GroupVersionResource
	namespaced bool
	// rules are compiled at first use, because CEL is slow to compile.
	rules func() (*rules, error)
}

type rules struct {
	structure *structuralschema.Structural
	strategy  rest.RESTCreateStrategy
}

func customKinds(crds []*apiextensionsv1.CustomResourceDefinition) map[schema.GroupVersionKind]*customKind {
	kinds := map[schema.GroupVersionKind]*customKind{}
	for _, crd := range crds {
		for _, version := range crd.Spec.Versions {
			if !version.Served {
				continue
			}
			kind := schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind}
			namespaced := crd.Spec.Scope == apiextensionsv1.NamespaceScoped
			kinds[kind] = &customKind{
				resource:   kind.GroupVersion().WithResource(crd.Spec.Names.Plural),
				namespaced: namespaced,
				rules:      sync.OnceValues(func() (*rules, error) { return compile(kind, namespaced, version.Schema.OpenAPIV3Schema) }),
			}
		}
	}
	return kinds
}

func compile(kind schema.GroupVersionKind, namespaced bool, published *apiextensionsv1.JSONSchemaProps) (*rules, error) {
	var props apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(published, &props, nil); err != nil {
		return nil, err
	}
	structure, err := structuralschema.NewStructural(&props)
	if err != nil {
		return nil, err
	}
	validator, _, err := validation.NewSchemaValidator(&props)
	if err != nil {
		return nil, err
	}
	return &rules{structure, customresource.NewStrategy(nil, namespaced, kind, validator, nil, structure, nil, nil, nil)}, nil
}

// check takes the server's steps in the server's order, and leaves object as the server would store it.
func (k *customKind) check(ctx context.Context, object *unstructured.Unstructured, namespace string) (Result, error) {
	rules, err := k.rules()
	if err != nil {
		return Result{}, fmt.Errorf("the embedded schema: %w", err)
	}
	problems, readable := checkMetadata(object)
	if !readable {
		return Result{Errors: problems}, nil
	}
	problems = append(problems, place(object, k.namespaced, namespace)...)
	for _, path := range pruning.PruneWithOptions(object.Object, rules.structure, true, structuralschema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}) {
		problems = append(problems, unknownField(path))
	}
	defaulting.Default(object.Object, rules.structure)
	defaultSelector(object)
	problems = append(problems, problemsOf(rules.strategy.Validate(ctx, object))...)
	return Result{Errors: problems, Warnings: rules.strategy.WarningsOnCreate(ctx, object)}, nil
}

// checkMetadata finds unknown fields and values of the wrong type. After the latter nothing more can be checked.
func checkMetadata(object *unstructured.Unstructured) (problems []Problem, readable bool) {
	_, _, unknown, err := objectmeta.GetObjectMetaWithOptions(object.Object, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		return []Problem{wrongType("metadata", err)}, false
	}
	for _, path := range unknown {
		problems = append(problems, unknownField(path))
	}
	return problems, true
}

// defaultSelector stands in for Cluster API's webhooks, which fill in this required field before the schema is checked.
func defaultSelector(object *unstructured.Unstructured) {
	kind := object.GroupVersionKind()
	spec, ok := object.Object["spec"].(map[string]any)
	if ok && spec["selector"] == nil && kind.Group == clusterv1.GroupVersion.Group && (kind.Kind == "MachineDeployment" || kind.Kind == "MachineSet") {
		spec["selector"] = map[string]any{}
	}
}

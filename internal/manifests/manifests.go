// Package manifests holds what Moorage installs in a management API. Every call returns objects of the caller's own.
package manifests

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
)

//go:embed access crds policies rbac clusterapi snapshots
var files embed.FS

// CRDs returns Moorage's own kinds.
func CRDs() []*apiextensionsv1.CustomResourceDefinition {
	return load[apiextensionsv1.CustomResourceDefinition]("crds/*.yaml", "CustomResourceDefinition")
}

// Policies returns the ValidatingAdmissionPolicies and their bindings.
func Policies() []*unstructured.Unstructured { return documents("policies/*.yaml") }

// RBAC returns the roles that let Cluster API's providers use Moorage's kinds.
func RBAC() []*unstructured.Unstructured { return documents("rbac/*.yaml") }

// TenantAccess returns the tenants' role, and the policy that keeps them from the metadata that controllers act on.
// The policy asks who is writing, so unlike Policies it cannot be run offline.
func TenantAccess() []*unstructured.Unstructured { return documents("access/*.yaml") }

// SnapshotCRDs returns the VolumeSnapshot kinds, which tenants' clusters get.
func SnapshotCRDs() []*unstructured.Unstructured { return documents("snapshots/*.yaml") }

func load[T any](pattern, kind string) []*T {
	var objects []*T
	for _, document := range documents(pattern) {
		if document.GetKind() == kind {
			object := new(T)
			must(document.GetName(), runtime.DefaultUnstructuredConverter.FromUnstructured(document.Object, object))
			objects = append(objects, object)
		}
	}
	return objects
}

func documents(pattern string) []*unstructured.Unstructured {
	names, err := fs.Glob(files, pattern)
	must(pattern, err)
	var objects []*unstructured.Unstructured
	for _, name := range names {
		file, err := files.Open(name)
		must(name, err)
		for decoder := yaml.NewYAMLToJSONDecoder(file); ; {
			object := &unstructured.Unstructured{}
			err := decoder.Decode(&object)
			if errors.Is(err, io.EOF) {
				break
			}
			must(name, err)
			if object != nil && len(object.Object) > 0 {
				objects = append(objects, object)
			}
		}
	}
	return objects
}

// must panics, because the files are part of the binary and a test reads them all.
func must(name string, err error) {
	if err != nil {
		panic(fmt.Sprintf("embedded manifest %s: %v", name, err))
	}
}

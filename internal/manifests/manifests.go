// Package manifests holds what Moorage installs in a management API. Every call returns objects of the caller's own.
package manifests

import (
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
)

//go:embed crds policies rbac clusterapi snapshots
var files embed.FS

// CRDs returns Moorage's own kinds.
func CRDs() []*apiextensionsv1.CustomResourceDefinition {
	return load[apiextensionsv1.CustomResourceDefinition]("crds/*.yaml", "CustomResourceDefinition")
}

// Policies returns the ValidatingAdmissionPolicies and their bindings.
func Policies() []*unstructured.Unstructured { return documents("policies/*.yaml") }

// RBAC returns the roles that let Cluster API's providers use Moorage's kinds.
func RBAC() []*unstructured.Unstructured { return documents("rbac/*.yaml") }

// SnapshotCRDs returns the VolumeSnapshot kinds, which tenants' clusters get.
func SnapshotCRDs() []*unstructured.Unstructured { return documents("snapshots/*.yaml") }

// A Provider is one of Cluster API's providers.
type Provider string

// The providers that the embedded plane runs. Core has the IPAM kinds too.
const (
	Core                Provider = "core"
	KubeadmBootstrap    Provider = "bootstrap-kubeadm"
	KubeadmControlPlane Provider = "control-plane-kubeadm"
)

// Providers returns them all.
func Providers() []Provider { return []Provider{Core, KubeadmBootstrap, KubeadmControlPlane} }

// CRDs returns the provider's kinds, labelled as clusterctl installs them, with no conversion webhook set.
func (p Provider) CRDs() []*apiextensionsv1.CustomResourceDefinition {
	crds := load[apiextensionsv1.CustomResourceDefinition](p.path("crds/*.yaml"), "CustomResourceDefinition")
	for _, crd := range crds {
		// clusterctl moves only the kinds that have this label.
		crd.Labels = map[string]string{"clusterctl.cluster.x-k8s.io": ""}
		if p != Core {
			for _, version := range crd.Spec.Versions {
				crd.Labels["cluster.x-k8s.io/"+version.Name] = version.Name // the contract that this version keeps
			}
		}
	}
	return crds
}

// Webhooks returns the provider's admission webhooks. Each names a placeholder Service and its real path.
func (p Provider) Webhooks() (*admissionv1.MutatingWebhookConfiguration, *admissionv1.ValidatingWebhookConfiguration) {
	file := p.path("webhooks.yaml")
	return load[admissionv1.MutatingWebhookConfiguration](file, "MutatingWebhookConfiguration")[0],
		load[admissionv1.ValidatingWebhookConfiguration](file, "ValidatingWebhookConfiguration")[0]
}

func (p Provider) path(name string) string { return "clusterapi/" + string(p) + "/" + name }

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

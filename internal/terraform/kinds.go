package terraform

import (
	"slices"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"moorage.dev/moorage/internal/manifests"
)

// kind is one of Moorage's kinds as a resource and a data source.
type kind struct {
	// suffix follows moorage_ in the type's name.
	suffix, name string
	// filled are fields of spec that Moorage writes if they are left out, and allocated those that only it writes.
	filled, allocated []string
	// asJSON are fields that Cozystack's provider takes as JSON strings, although they have a schema.
	asJSON        []string
	hasKubeconfig bool

	// The rest comes from the CRD.
	resource     schema.GroupVersionResource
	namespaced   bool
	description  string
	spec, status *field
	// rules maps the message of each validation rule to the expressions that give it.
	rules map[string]string
}

var kinds = sync.OnceValue(func() []*kind {
	all := []*kind{
		{suffix: "kubernetes", name: "Kubernetes", filled: []string{"substrate", "version"}, asJSON: []string{"extraVolumes"}, hasKubeconfig: true},
		{suffix: "kubernetes_nodes", name: "KubernetesNodes"},
		{suffix: "vpc", name: "VirtualPrivateCloud"},
		{suffix: "instance", name: "ProxmoxInstance"},
		{suffix: "site", name: "ProxmoxSite", filled: []string{"installationID"}},
		{suffix: "tenant", name: "ProxmoxTenant", filled: []string{"pool"}},
		{suffix: "image", name: "ProxmoxImage", filled: []string{"checksum"}, allocated: []string{"id", "templates"}},
		{suffix: "network_zone", name: "ProxmoxNetworkZone"},
		{suffix: "address_pool", name: "AddressPool"},
	}
	crds := manifests.CRDs()
	for _, k := range all {
		k.describe(crds[slices.IndexFunc(crds, func(crd *apiextensionsv1.CustomResourceDefinition) bool { return crd.Spec.Names.Kind == k.name })])
	}
	return all
})

func (k *kind) describe(crd *apiextensionsv1.CustomResourceDefinition) {
	version := crd.Spec.Versions[0]
	root := version.Schema.OpenAPIV3Schema
	k.resource = schema.GroupVersionResource{Group: crd.Spec.Group, Version: version.Name, Resource: crd.Spec.Names.Plural}
	k.namespaced, k.description, k.rules = crd.Spec.Scope == apiextensionsv1.NamespaceScoped, oneLine(root.Description), map[string]string{}
	k.noteRules(root)
	k.spec, k.status = k.newField("spec", root.Properties["spec"]), k.newField("status", root.Properties["status"])
	// Conditions hold times, so they would show as a change at every refresh. The attributes ready and message sum them up.
	k.status.fields = slices.DeleteFunc(k.status.fields, func(f *field) bool { return f.name == "conditions" })
	for _, f := range k.spec.fields {
		f.filled, f.allocated = slices.Contains(k.filled, f.name), slices.Contains(k.allocated, f.name)
		if slices.Contains(takenNames, f.attribute) {
			f.attribute = "spec_" + f.attribute
		}
	}
}

func (k *kind) noteRules(props *apiextensionsv1.JSONSchemaProps) {
	for _, rule := range props.XValidations {
		if rule.Message != "" {
			k.rules[rule.Message] += " " + rule.Rule
		}
	}
}

func (k *kind) typeName() string { return providerName + "_" + k.suffix }

package manifests

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

// A Provider is one of Cluster API's providers.
type Provider string

// The providers that the embedded plane runs. Core has the IPAM kinds too.
const (
	Core                Provider = "core"
	KubeadmBootstrap    Provider = "bootstrap-kubeadm"
	KubeadmControlPlane Provider = "control-plane-kubeadm"
)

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

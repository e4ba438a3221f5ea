// Package v1alpha1 holds the kinds that tenants write, which are Cozystack's: apps.cozystack.io/v1alpha1.
//
// An empty string and a VLAN of 0 mean unset, because Cozystack fills them in when it shows an object. A field that
// is inherited, or accepted and not honoured, has no schema default, so what is stored is what the tenant wrote.
//
// Every value that the schema lets in must decode: one that did not would stop the watch for all tenants.
//
// +kubebuilder:object:generate=true
// +kubebuilder:validation:Optional
// +groupName=apps.cozystack.io
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is the API group and version of these kinds.
var GroupVersion = schema.GroupVersion{Group: "apps.cozystack.io", Version: "v1alpha1"}

// AddToScheme registers these kinds.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&Kubernetes{}, &KubernetesList{},
		&KubernetesNodes{}, &KubernetesNodesList{},
		&VirtualPrivateCloud{}, &VirtualPrivateCloudList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

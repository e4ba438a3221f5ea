package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// ClusterAddonSpec describes a Helm release.
type ClusterAddonSpec struct {
	// ClusterName names a Cluster of Cluster API in this namespace.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="clusterName cannot change: make another ClusterAddon"
	ClusterName string `json:"clusterName"`
	// ReleaseName is the release's name in the cluster.
	// +kubebuilder:validation:MaxLength=53
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="releaseName cannot change: make another ClusterAddon"
	ReleaseName string `json:"releaseName"`
	// TargetNamespace holds the release. Moorage makes it if it is missing, and never removes it.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="targetNamespace cannot change: make another ClusterAddon"
	TargetNamespace string `json:"targetNamespace"`
	Chart           Chart  `json:"chart"`
	// Values are laid over the chart's own.
	// +optional
	Values *runtime.RawExtension `json:"values,omitempty"`
}

// ChartRepository is the https, http or oci URL of a Helm repository that needs no credentials.
// +kubebuilder:validation:MaxLength=512
// +kubebuilder:validation:Pattern=`^(https?|oci)://[^\s@?#/][^\s@?#]*$`
type ChartRepository = string

// Chart names one version of a Helm chart.
type Chart struct {
	Repository ChartRepository `json:"repository"`
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:Pattern=`^[a-z0-9][a-z0-9._-]*$`
	Name string `json:"name"`
	// Version is exact, and spelt as the chart spells it.
	// +kubebuilder:validation:MaxLength=128
	// +kubebuilder:validation:Pattern=`^v?[0-9]+\.[0-9]+\.[0-9]+([-+][0-9A-Za-z.+-]+)?$`
	Version string `json:"version"`
}

// ClusterAddonStatus says whether the release is as asked. It says nothing about the release's pods.
type ClusterAddonStatus struct {
	Observed `json:",inline"`
}

// ClusterAddon is a Helm chart that Moorage keeps installed in a cluster.
// +kubebuilder:resource:categories=moorage
// +kubebuilder:validation:XValidation:rule="self.metadata.name.size() <= 63",message="an add-on's name has at most 63 characters, because it becomes a label"
// +kubebuilder:metadata:labels={"clusterctl.cluster.x-k8s.io=","clusterctl.cluster.x-k8s.io/move="}
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Chart",type=string,JSONPath=`.spec.chart.name`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.spec.chart.version`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ClusterAddon struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ClusterAddonSpec `json:"spec"`
	// +optional
	Status ClusterAddonStatus `json:"status,omitzero"`
}

// GetConditions returns the conditions in status.
func (o *ClusterAddon) GetConditions() []metav1.Condition { return o.Status.Conditions }

// SetConditions replaces the conditions in status.
func (o *ClusterAddon) SetConditions(c []metav1.Condition) { o.Status.Conditions = c }

// ClusterAddonList is a list of ClusterAddon.
// +kubebuilder:object:root=true
type ClusterAddonList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ClusterAddon `json:"items"`
}

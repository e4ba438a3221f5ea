package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// ProxmoxClusterTemplateSpec holds the template.
type ProxmoxClusterTemplateSpec struct {
	Template ProxmoxClusterTemplateResource `json:"template"`
}

// ProxmoxClusterTemplateResource is what each ProxmoxCluster starts from.
type ProxmoxClusterTemplateResource struct {
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitzero"`
	// +kubebuilder:default={}
	// +optional
	Spec ProxmoxClusterSpec `json:"spec"`
}

// ProxmoxClusterTemplate is what Cluster API makes ProxmoxClusters from.
// +kubebuilder:object:root=true
// +kubebuilder:resource:categories={moorage,cluster-api}
// +kubebuilder:metadata:labels={"clusterctl.cluster.x-k8s.io=","cluster.x-k8s.io/provider=infrastructure-moorage","cluster.x-k8s.io/v1beta2=v1alpha1"}
type ProxmoxClusterTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ProxmoxClusterTemplateSpec `json:"spec"`
}

// ProxmoxClusterTemplateList is a list of ProxmoxClusterTemplate.
// +kubebuilder:object:root=true
type ProxmoxClusterTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ProxmoxClusterTemplate `json:"items"`
}

// ProxmoxMachineTemplateSpec holds the template.
type ProxmoxMachineTemplateSpec struct {
	Template ProxmoxMachineTemplateResource `json:"template"`
}

// ProxmoxMachineTemplateResource is what each ProxmoxMachine starts from.
type ProxmoxMachineTemplateResource struct {
	// +optional
	ObjectMeta clusterv1.ObjectMeta `json:"metadata,omitzero"`
	// +kubebuilder:default={}
	// +optional
	Spec MachineConfig `json:"spec"`
}

// ProxmoxMachineTemplateStatus tells an autoscaler what a Node would be like, so that it can grow a pool from zero.
type ProxmoxMachineTemplateStatus struct {
	// +optional
	Capacity corev1.ResourceList `json:"capacity,omitempty"`
	// +optional
	NodeInfo NodeInfo `json:"nodeInfo,omitzero"`
}

// NodeInfo is a Node's platform, as Go names it.
type NodeInfo struct {
	// +optional
	Architecture string `json:"architecture,omitempty"`
	// +optional
	OperatingSystem string `json:"operatingSystem,omitempty"`
}

// ProxmoxMachineTemplate is what Cluster API makes ProxmoxMachines from.
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:categories={moorage,cluster-api}
// +kubebuilder:metadata:labels={"clusterctl.cluster.x-k8s.io=","cluster.x-k8s.io/provider=infrastructure-moorage","cluster.x-k8s.io/v1beta2=v1alpha1"}
type ProxmoxMachineTemplate struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ProxmoxMachineTemplateSpec `json:"spec"`
	// +optional
	Status ProxmoxMachineTemplateStatus `json:"status,omitzero"`
}

// ProxmoxMachineTemplateList is a list of ProxmoxMachineTemplate.
// +kubebuilder:object:root=true
type ProxmoxMachineTemplateList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ProxmoxMachineTemplate `json:"items"`
}

package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// ProxmoxClusterSpec holds what a cluster's machines have in common. The site comes from the namespace's ProxmoxTenant.
type ProxmoxClusterSpec struct {
	// ControlPlaneEndpoint may stay empty when the control-plane provider publishes its own.
	// +optional
	ControlPlaneEndpoint clusterv1.APIEndpoint `json:"controlPlaneEndpoint,omitzero"`
	// Hosts narrows the tenant's hosts for this cluster.
	// +kubebuilder:validation:MaxItems=128
	// +optional
	Hosts []HostName `json:"hosts,omitempty"`
	// DNSServers serve machines that name none. They default to those of the machine's first network.
	// +kubebuilder:validation:MaxItems=8
	// +optional
	DNSServers []IP `json:"dnsServers,omitempty"`
}

// ProxmoxClusterStatus follows Cluster API's contract.
type ProxmoxClusterStatus struct {
	Observed `json:",inline"`
	// +optional
	Initialization Initialization `json:"initialization,omitzero"`
}

// ProxmoxCluster is Cluster API's infrastructure cluster.
// +kubebuilder:resource:categories={moorage,cluster-api},shortName=pxcluster
// +kubebuilder:metadata:labels={"clusterctl.cluster.x-k8s.io=","cluster.x-k8s.io/provider=infrastructure-moorage","cluster.x-k8s.io/v1beta2=v1alpha1"}
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ProxmoxCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:default={}
	// +optional
	Spec ProxmoxClusterSpec `json:"spec"`
	// +optional
	Status ProxmoxClusterStatus `json:"status,omitzero"`
}

// GetConditions returns the conditions in status.
func (o *ProxmoxCluster) GetConditions() []metav1.Condition { return o.Status.Conditions }

// SetConditions replaces the conditions in status.
func (o *ProxmoxCluster) SetConditions(c []metav1.Condition) { o.Status.Conditions = c }

// ProxmoxClusterList is a list of ProxmoxCluster.
// +kubebuilder:object:root=true
type ProxmoxClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ProxmoxCluster `json:"items"`
}

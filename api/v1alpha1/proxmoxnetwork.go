package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ProxmoxNetworkSpec is one subnet of a VPC, and what Moorage allocated for it.
type ProxmoxNetworkSpec struct {
	// Zone names the ProxmoxNetworkZone.
	Zone string `json:"zone"`
	// VPC names the VirtualPrivateCloud.
	VPC string `json:"vpc"`
	// Subnet is the name that the VPC gives it.
	Subnet string `json:"subnet"`
	// CIDR is the whole subnet. Its first address is the router's.
	CIDR string `json:"cidr"`
}

// ProxmoxNetworkStatus says whether guests can use the network.
type ProxmoxNetworkStatus struct {
	Observed `json:",inline"`
}

// ProxmoxNetwork is one allocated VLAN. A NIC names it as its network, and its AddressPool has the same name.
// +kubebuilder:resource:categories=moorage,shortName=pxnet
// +kubebuilder:metadata:labels="clusterctl.cluster.x-k8s.io="
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ProxmoxNetwork struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ProxmoxNetworkSpec `json:"spec"`
	// +optional
	Status ProxmoxNetworkStatus `json:"status,omitzero"`
}

// GetConditions returns the conditions in status.
func (o *ProxmoxNetwork) GetConditions() []metav1.Condition { return o.Status.Conditions }

// SetConditions replaces the conditions in status.
func (o *ProxmoxNetwork) SetConditions(c []metav1.Condition) { o.Status.Conditions = c }

// ProxmoxNetworkList is a list of ProxmoxNetwork.
// +kubebuilder:object:root=true
type ProxmoxNetworkList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ProxmoxNetwork `json:"items"`
}

package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ProxmoxNetworkZoneSpec is a VLAN-aware bridge, and the VLANs on it that tenants get.
type ProxmoxNetworkZoneSpec struct {
	Bridge BridgeName `json:"bridge"`
	// Egress lets VPCs with subnets here have gateways.
	// +optional
	Egress *ZoneEgress `json:"egress,omitempty"`
}

// ProxmoxNetworkZoneStatus counts the zone's VLANs.
type ProxmoxNetworkZoneStatus struct {
	Observed `json:",inline"`
}

// ProxmoxNetworkZone is where private subnets get their VLANs.
// +kubebuilder:resource:scope=Cluster,categories=moorage,shortName=pxzone
// +kubebuilder:metadata:labels="clusterctl.cluster.x-k8s.io="
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ProxmoxNetworkZone struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ProxmoxNetworkZoneSpec `json:"spec"`
	// +optional
	Status ProxmoxNetworkZoneStatus `json:"status,omitzero"`
}

// GetConditions returns the conditions in status.
func (o *ProxmoxNetworkZone) GetConditions() []metav1.Condition { return o.Status.Conditions }

// SetConditions replaces the conditions in status.
func (o *ProxmoxNetworkZone) SetConditions(c []metav1.Condition) { o.Status.Conditions = c }

// ProxmoxNetworkZoneList is a list of ProxmoxNetworkZone.
// +kubebuilder:object:root=true
type ProxmoxNetworkZoneList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ProxmoxNetworkZone `json:"items"`
}

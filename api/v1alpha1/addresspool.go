package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// AddressPoolSpec is a set of addresses on one network segment.
// +kubebuilder:validation:XValidation:rule="has(self.addresses)",message="addresses are required",fieldPath=".addresses"
type AddressPoolSpec struct {
	Addressing `json:",inline"`
	// Segment names the broadcast domain, such as lab/vmbr1/100. Pools on one segment, in any namespace, never give out
	// the same address, and the younger of two that overlap is refused. Without a segment, a pool stands alone.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Segment string `json:"segment,omitempty"`
	// Parent names a pool in this namespace that this one is carved from. This pool must lie inside its parent and have
	// its segment, prefix and gateway. The parent stops giving out the carved addresses.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Parent string `json:"parent,omitempty"`
}

// AddressPoolStatus counts the pool's addresses. Counts stop at the largest int64.
type AddressPoolStatus struct {
	Observed `json:",inline"`
	// +optional
	Total int64 `json:"total"`
	// +optional
	Used int64 `json:"used"`
	// +optional
	Free int64 `json:"free"`
}

// AddressPool fulfils Cluster API's IPAddressClaims.
// +kubebuilder:resource:categories=moorage
// +kubebuilder:metadata:labels="clusterctl.cluster.x-k8s.io="
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Used",type=integer,JSONPath=`.status.used`
// +kubebuilder:printcolumn:name="Free",type=integer,JSONPath=`.status.free`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type AddressPool struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec AddressPoolSpec `json:"spec"`
	// +optional
	Status AddressPoolStatus `json:"status,omitzero"`
}

// GetConditions returns the conditions in status.
func (o *AddressPool) GetConditions() []metav1.Condition { return o.Status.Conditions }

// SetConditions replaces the conditions in status.
func (o *AddressPool) SetConditions(c []metav1.Condition) { o.Status.Conditions = c }

// AddressPoolList is a list of AddressPool.
// +kubebuilder:object:root=true
type AddressPoolList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []AddressPool `json:"items"`
}

package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ProxmoxSnapshot is the ledger's entry for a full copy of a volume at one instant. Its name is the snapshot's handle.
// +kubebuilder:resource:categories=moorage,shortName=pxsnapshot
// +kubebuilder:validation:XValidation:rule="self.metadata.name.size() <= 63",message="a snapshot's name has at most 63 characters, because it is the holder's name"
// +kubebuilder:validation:XValidation:rule="has(self.spec.source) && self.spec.source.kind == 'ProxmoxVolume'",message="a snapshot needs a ProxmoxVolume as its source"
// +kubebuilder:metadata:labels={"clusterctl.cluster.x-k8s.io=","clusterctl.cluster.x-k8s.io/move="}
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.cluster`
// +kubebuilder:printcolumn:name="Source",type=string,JSONPath=`.spec.source.name`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ProxmoxSnapshot struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec LedgerSpec `json:"spec"`
	// +optional
	Status LedgerStatus `json:"status,omitzero"`
}

// GetConditions returns the conditions in status.
func (o *ProxmoxSnapshot) GetConditions() []metav1.Condition { return o.Status.Conditions }

// SetConditions replaces the conditions in status.
func (o *ProxmoxSnapshot) SetConditions(c []metav1.Condition) { o.Status.Conditions = c }

// Ledger returns the part of spec that every entry of the ledger has.
func (o *ProxmoxSnapshot) Ledger() *LedgerSpec { return &o.Spec }

// Seen returns the status.
func (o *ProxmoxSnapshot) Seen() *LedgerStatus { return &o.Status }

// ProxmoxSnapshotList is a list of ProxmoxSnapshot.
// +kubebuilder:object:root=true
type ProxmoxSnapshotList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ProxmoxSnapshot `json:"items"`
}

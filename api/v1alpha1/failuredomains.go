package v1alpha1

// FailureDomains says what Cluster API spreads a cluster's machines over.
// +kubebuilder:validation:XValidation:rule="!(has(self.perHost) && self.perHost && has(self.groups))",message="set perHost or groups, not both"
type FailureDomains struct {
	// PerHost makes each of the cluster's hosts a domain of the same name.
	// +optional
	PerHost bool `json:"perHost,omitempty"`
	// Groups are named sets of hosts, such as racks. A host is in at most one.
	// +kubebuilder:validation:MaxItems=64
	// +listType=map
	// +listMapKey=name
	// +optional
	Groups []HostGroup `json:"groups,omitempty"`
}

// HostGroup is one failure domain.
type HostGroup struct {
	// Name is also the zone label of the Nodes there.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9]([a-zA-Z0-9_.-]*[a-zA-Z0-9])?$`
	Name string `json:"name"`
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=128
	// +listType=set
	Hosts []HostName `json:"hosts"`
	// WorkersOnly keeps control planes out of the domain.
	// +optional
	WorkersOnly bool `json:"workersOnly,omitempty"`
}

package v1alpha1

// SiteScheduling says how guests are placed on the site's hosts. A change moves no guest.
type SiteScheduling struct {
	// Scores rank the hosts that fit, each breaking the ties of those before it. They default to Spread, LeastMemory.
	// +kubebuilder:validation:MaxItems=4
	// +kubebuilder:validation:items:Enum=Spread;LeastMemory;LeastCPU;Pack
	// +optional
	Scores []string `json:"scores,omitempty"`
	// SkipFilters turns off the accounting of these resources.
	// +kubebuilder:validation:MaxItems=3
	// +kubebuilder:validation:items:Enum=Memory;CPU;Storage
	// +listType=set
	// +optional
	SkipFilters []string `json:"skipFilters,omitempty"`
	// +optional
	Overcommit Overcommit `json:"overcommit,omitzero"`
}

// Overcommit is how much of a resource may be promised to guests, whoever made them, in percent of what there is.
type Overcommit struct {
	// MemoryPercent defaults to 100.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10000
	// +optional
	MemoryPercent int32 `json:"memoryPercent,omitempty"`
	// CPUPercent defaults to no limit.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10000
	// +optional
	CPUPercent int32 `json:"cpuPercent,omitempty"`
	// StoragePercent defaults to no limit. A thick storage never gives more than it has.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=10000
	// +optional
	StoragePercent int32 `json:"storagePercent,omitempty"`
}

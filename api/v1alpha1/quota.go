package v1alpha1

import "k8s.io/apimachinery/pkg/api/resource"

// TenantQuota limits what a tenant holds at once. A limit that is left out does not apply.
type TenantQuota struct {
	// Guests counts machines and gateways.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Guests *int32 `json:"guests,omitempty"`
	// Cores sums the guests' virtual CPUs.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Cores *int32 `json:"cores,omitempty"`
	// Memory sums the guests' memory.
	// +optional
	Memory *resource.Quantity `json:"memory,omitempty"`
	// Disk sums the guests' own disks. Volumes count against volumeQuotas.
	// +optional
	Disk *resource.Quantity `json:"disk,omitempty"`
	// Subnets counts the VLANs that the tenant's VPCs take.
	// +kubebuilder:validation:Minimum=0
	// +optional
	Subnets *int32 `json:"subnets,omitempty"`
	// LoadBalancers counts the addresses of Services of type LoadBalancer.
	// +kubebuilder:validation:Minimum=0
	// +optional
	LoadBalancers *int32 `json:"loadBalancers,omitempty"`
}

// VolumeQuota is a limit on one storage, or on all together.
type VolumeQuota struct {
	// Storage is left out for a limit on all storages together.
	// +optional
	Storage StorageID         `json:"storage,omitempty"`
	Size    resource.Quantity `json:"size"`
}

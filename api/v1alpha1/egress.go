package v1alpha1

const (
	// GatewayPort is where Moorage gives gateways their program and their configuration.
	GatewayPort = 16998
	// GatewayLabel holds the name of a VirtualPrivateCloud. It is on the ProxmoxMachines that are its gateways, and on
	// the IPAddressClaims whose addresses float between them.
	GatewayLabel = "moorage.dev/gateway"
	// LoadBalancerLabel marks the IPAddressClaim of a Service of type LoadBalancer. Unless the claim has GatewayLabel
	// too, the nodes of the claim's cluster announce its address.
	LoadBalancerLabel = "moorage.dev/load-balancer"
)

// ZoneEgress says how the gateways of a zone's subnets are made. A change replaces them.
type ZoneEgress struct {
	// Image names the ProxmoxImage of a stock Debian cloud image.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Image string `json:"image"`
	// Network names the network in each tenant's grant that its gateways lead to. It defaults to the tenant's first.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Network string `json:"network,omitempty"`
	// Cores defaults to 1.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=64
	// +optional
	Cores int32 `json:"cores,omitempty"`
	// MemoryMiB defaults to 768.
	// +kubebuilder:validation:Minimum=512
	// +kubebuilder:validation:Maximum=65536
	// +optional
	MemoryMiB int32 `json:"memoryMiB,omitempty"`
	// ManagementEndpoint is the host:port that leads gateways to Moorage's port 16998, such as a Service's. Moorage then
	// listens on all its addresses. It defaults to that port on the site's controlPlaneAddress.
	// +kubebuilder:validation:MaxLength=259
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9]([a-zA-Z0-9.-]*[a-zA-Z0-9])?:[1-9][0-9]{0,4}$`
	// +optional
	ManagementEndpoint string `json:"managementEndpoint,omitempty"`
}

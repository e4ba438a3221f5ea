package v1alpha1

// ZoneEgress says how the gateways of a zone's subnets are made.
type ZoneEgress struct {
	// Image names the ProxmoxImage of a stock Debian cloud image.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	Image string `json:"image"`
}

package v1alpha1

const (
	// HostNodeKey is the label, and the NoSchedule taint, of a Node that is a Proxmox host.
	HostNodeKey = "moorage.dev/proxmox-host"
	// HostProviderPrefix begins the provider ID of such a Node. The host's name follows.
	HostProviderPrefix = "moorage-host://"
)

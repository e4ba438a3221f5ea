package v1alpha1

import ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"

// AddressSource says where a NIC's addresses of one family come from.
type AddressSource string

// The sources of addresses.
const (
	// AddressFromPool claims an address before the VM is made.
	AddressFromPool AddressSource = "Pool"
	// AddressFromDHCP leaves it to the guest, on a network that allows that.
	AddressFromDHCP AddressSource = "DHCP"
	// NoAddress leaves the family out.
	NoAddress AddressSource = "None"
)

// NIC attaches a VM to one of the tenant's networks.
type NIC struct {
	// Network names a network of the tenant's grant. It defaults to the first.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Network string `json:"network,omitempty"`
	// Trunks name further networks of the grant, on the same bridge, whose VLANs reach the guest tagged.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MinLength=1
	// +kubebuilder:validation:items:MaxLength=63
	// +optional
	Trunks []string `json:"trunks,omitempty"`
	// MTU defaults to the network's.
	// +kubebuilder:validation:Minimum=576
	// +kubebuilder:validation:Maximum=65520
	// +optional
	MTU int32 `json:"mtu,omitempty"`
	// Model defaults to virtio.
	// +kubebuilder:validation:Enum=virtio;e1000;e1000e;rtl8139;vmxnet3
	// +optional
	Model string `json:"model,omitempty"`
	// Queues is the number of a virtio NIC's packet queues.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=64
	// +optional
	Queues int32 `json:"queues,omitempty"`
	// RateMBps limits traffic, in megabytes a second.
	// +kubebuilder:validation:Minimum=1
	// +optional
	RateMBps int32 `json:"rateMBps,omitempty"`
	// Firewall passes the NIC's traffic through Proxmox's firewall.
	// +optional
	Firewall bool `json:"firewall,omitempty"`

	// IPv4 defaults to Pool if the network has IPv4 addresses, and otherwise to None.
	// +kubebuilder:validation:Enum=Pool;DHCP;None
	// +optional
	IPv4 AddressSource `json:"ipv4,omitempty"`
	// IPv6 defaults to Pool if the network has IPv6 addresses, and otherwise to None.
	// +kubebuilder:validation:Enum=Pool;DHCP;None
	// +optional
	IPv6 AddressSource `json:"ipv6,omitempty"`
	// AddressPoolRef names a pool, of any IPAM provider, that takes the place of the network's own.
	// The address must lie among the network's.
	// +optional
	AddressPoolRef ipamv1.IPPoolReference `json:"addressPoolRef,omitzero"`
	// IPv6PoolRef does the same for the second family of a dual-stack network.
	// +optional
	IPv6PoolRef ipamv1.IPPoolReference `json:"ipv6PoolRef,omitzero"`
	// ExtraPoolRefs each give one more address, without a route.
	// +kubebuilder:validation:MaxItems=8
	// +optional
	ExtraPoolRefs []ipamv1.IPPoolReference `json:"extraPoolRefs,omitempty"`
	// NodeIP makes this NIC's addresses the Node's own. Without it they are the first NIC's.
	// +optional
	NodeIP bool `json:"nodeIP,omitempty"`

	// NoDefaultRoute leaves out the route through the pool's gateway.
	// +optional
	NoDefaultRoute bool `json:"noDefaultRoute,omitempty"`
	// Metric is that of the default routes. It defaults to 100 plus the NIC's index, and the lowest wins.
	// +kubebuilder:validation:Minimum=1
	// +optional
	Metric  int32 `json:"metric,omitempty"`
	Routing `json:",inline"`
	// DNSServers are asked besides the machine's.
	// +kubebuilder:validation:MaxItems=8
	// +optional
	DNSServers []IP `json:"dnsServers,omitempty"`
}

// UsesDHCP reports whether the NIC has an address that only the guest knows.
func (n NIC) UsesDHCP() bool { return n.IPv4 == AddressFromDHCP || n.IPv6 == AddressFromDHCP }

// Routing is what a NIC or a VRF adds to the guest's routing.
type Routing struct {
	// +kubebuilder:validation:MaxItems=32
	// +optional
	Routes []Route `json:"routes,omitempty"`
	// RoutingPolicy is not for Talos, which does not read it from a seed.
	// +kubebuilder:validation:MaxItems=32
	// +optional
	RoutingPolicy []RoutingRule `json:"routingPolicy,omitempty"`
}

// Subnet is a CIDR of either family.
// +kubebuilder:validation:MaxLength=49
// +kubebuilder:validation:XValidation:rule="isCIDR(self)",message="must be a CIDR, such as 192.0.2.0/24, or 0.0.0.0/0 for everywhere"
type Subnet = string

// Route is a static route.
type Route struct {
	To Subnet `json:"to"`
	// Via is left out for a destination on the link.
	// +optional
	Via IP `json:"via,omitempty"`
	// +kubebuilder:validation:Minimum=1
	// +optional
	Metric int32 `json:"metric,omitempty"`
	// Table defaults to the VRF's, or else to the main one.
	// +kubebuilder:validation:Minimum=1
	// +optional
	Table int32 `json:"table,omitempty"`
}

// RoutingRule picks the routing table for some traffic.
// +kubebuilder:validation:XValidation:rule="has(self.from) || has(self.to)",message="set from, to or both"
type RoutingRule struct {
	// +optional
	From Subnet `json:"from,omitempty"`
	// +optional
	To Subnet `json:"to,omitempty"`
	// Table is required on a NIC. In a VRF it is the VRF's.
	// +kubebuilder:validation:Minimum=1
	// +optional
	Table int32 `json:"table,omitempty"`
	// +kubebuilder:validation:Minimum=1
	// +optional
	Priority int32 `json:"priority,omitempty"`
}

// VRF gives some of the guest's NICs a routing table of their own.
type VRF struct {
	// Name is the device's in the guest.
	// +kubebuilder:validation:MaxLength=15
	// +kubebuilder:validation:Pattern=`^[a-zA-Z][a-zA-Z0-9_-]*$`
	Name string `json:"name"`
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:XValidation:rule="self < 253 || self > 255",message="tables 253 to 255 are the kernel's own"
	Table int32 `json:"table"`
	// NICs are indexes into the machine's nics, from 0.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:Minimum=0
	// +kubebuilder:validation:items:Maximum=31
	// +listType=set
	NICs    []int32 `json:"nics"`
	Routing `json:",inline"`
}

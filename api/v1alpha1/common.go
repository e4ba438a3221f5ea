package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

const (
	// Finalizer holds an object until what it stands for is gone.
	Finalizer = "moorage.dev/cleanup"
	// ReadyCondition sums up an object. When false, its message names the cause and the fix.
	ReadyCondition = "Ready"
	// SystemNamespace holds the Secrets with Proxmox tokens.
	SystemNamespace = "moorage-system"
)

// The keys of a Secret that holds a Proxmox API token.
const (
	// TokenIDKey holds user@realm!name.
	TokenIDKey = "token_id"
	// TokenSecretKey holds the token's secret.
	TokenSecretKey = "token_secret"
)

// HostName names a Proxmox node.
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?$`
type HostName = string

// StorageID names a Proxmox storage.
// +kubebuilder:validation:MaxLength=100
// +kubebuilder:validation:Pattern=`^[a-zA-Z][a-zA-Z0-9_.-]*[a-zA-Z0-9]$`
type StorageID = string

// PoolID names a Proxmox resource pool.
// +kubebuilder:validation:MaxLength=100
// +kubebuilder:validation:Pattern=`^[a-zA-Z][a-zA-Z0-9_.-]*$`
type PoolID = string

// MappingID names a Proxmox PCI resource mapping.
// +kubebuilder:validation:MaxLength=128
// +kubebuilder:validation:Pattern=`^[a-zA-Z][a-zA-Z0-9_-]+$`
type MappingID = string

// BridgeName names a Linux bridge on the hosts.
// +kubebuilder:validation:MaxLength=15
// +kubebuilder:validation:Pattern=`^[a-zA-Z][a-zA-Z0-9_.-]*$`
type BridgeName = string

// Tag is a Proxmox tag.
// +kubebuilder:validation:MaxLength=128
// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9_][a-zA-Z0-9_+.-]*$`
type Tag = string

// IP is an IPv4 or IPv6 address.
// +kubebuilder:validation:MaxLength=45
// +kubebuilder:validation:XValidation:rule="isIP(self)",message="must be an IP address, such as 192.0.2.1"
type IP = string

// AddressRange is one address, a range first-last, or a CIDR.
// +kubebuilder:validation:MaxLength=91
// +kubebuilder:validation:XValidation:rule="isCIDR(self) || self.split('-', 2).all(a, isIP(a))",message="must be an address, a range such as 192.0.2.10-192.0.2.50, or a CIDR"
type AddressRange = string

// VMIDRange is an inclusive range of guest ids.
// +kubebuilder:validation:XValidation:rule="self.first <= self.last",message="first must not be above last"
type VMIDRange struct {
	// +kubebuilder:validation:Minimum=100
	// +kubebuilder:validation:Maximum=999999999
	First int32 `json:"first"`
	// +kubebuilder:validation:Minimum=100
	// +kubebuilder:validation:Maximum=999999999
	Last int32 `json:"last"`
}

// Contains reports whether an id lies in the range.
func (r VMIDRange) Contains(vmid int32) bool { return r.First <= vmid && vmid <= r.Last }

// Addressing is a set of addresses within one subnet.
// +kubebuilder:validation:XValidation:rule="has(self.addresses) == has(self.prefix)",message="addresses and prefix are required together",fieldPath=".prefix"
type Addressing struct {
	// Addresses may be given to guests. The gateway and the subnet's network and broadcast addresses never are.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=64
	// +optional
	Addresses []AddressRange `json:"addresses,omitempty"`
	// Prefix is the length of the subnet's prefix.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=128
	// +optional
	Prefix int32 `json:"prefix,omitempty"`
	// Gateway is the default route. Without one, guests reach only the subnet.
	// +optional
	Gateway IP `json:"gateway,omitempty"`
}

// Observed is the part of status that every kind has.
type Observed struct {
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	// +optional
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// Initialization is Cluster API's signal that an infrastructure object has been provisioned once.
type Initialization struct {
	// +optional
	Provisioned *bool `json:"provisioned,omitempty"`
}

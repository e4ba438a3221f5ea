package v1alpha1

import "strings"

// AddressFilterCondition is on a machine whose addresses are filtered, and lists them. On a tenant it is false while
// Proxmox does not enforce the filters.
const AddressFilterCondition = "AddressesFiltered"

// TenantNetwork is a bridge and VLAN with the addresses that the tenant may use there.
// Moorage keeps an AddressPool of the same name in the tenant's namespace.
// +kubebuilder:validation:XValidation:rule="!(has(self.addressFilter) && self.addressFilter && has(self.dhcp) && self.dhcp)",message="cannot know what a DHCP server gives out: turn one of addressFilter and dhcp off",fieldPath=".addressFilter"
// +kubebuilder:validation:XValidation:rule="has(self.addresses) || (has(self.dhcp) && self.dhcp && !has(self.ipv6) && !has(self.loadBalancerAddresses))",message="addresses are required, unless the network has only dhcp",fieldPath=".addresses"
// +kubebuilder:validation:XValidation:rule="!has(self.ipv6) || has(self.ipv6.addresses)",message="addresses are required",fieldPath=".ipv6.addresses"
type TenantNetwork struct {
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`
	Name   string     `json:"name"`
	Bridge BridgeName `json:"bridge"`
	// VLAN tags the NIC. It is required on a VLAN-aware bridge, where an untagged NIC sees every VLAN.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=4094
	// +optional
	VLAN int32 `json:"vlan,omitempty"`
	// +kubebuilder:validation:Minimum=576
	// +kubebuilder:validation:Maximum=65520
	// +optional
	MTU        int32 `json:"mtu,omitempty"`
	Addressing `json:",inline"`
	// IPv6 gives a network whose addresses are IPv4 a second family. Its AddressPool is NAME-ipv6.
	// +optional
	IPv6 *Addressing `json:"ipv6,omitempty"`
	// DHCP lets a NIC ask this network's DHCP server for an address. Such a network needs no addresses of its own.
	// +optional
	DHCP bool `json:"dhcp,omitempty"`
	// LoadBalancerAddresses are for Services of type LoadBalancer. They lie in the same subnet, apart from the guests'.
	// Their AddressPool is NAME-lb.
	// +kubebuilder:validation:MaxItems=64
	// +optional
	LoadBalancerAddresses []AddressRange `json:"loadBalancerAddresses,omitempty"`
	// AddressFilter has Proxmox's firewall keep each guest to the addresses it was given, for a VLAN that tenants share.
	// +optional
	AddressFilter bool `json:"addressFilter,omitempty"`
	// DNSServers serve guests whose first NIC is here, unless they name their own.
	// +kubebuilder:validation:MaxItems=8
	// +optional
	DNSServers []IP `json:"dnsServers,omitempty"`
}

// IsSubnet reports whether the network is a VPC's, by the name that SubnetNetwork gave it.
func (n TenantNetwork) IsSubnet() bool { return strings.Contains(n.Name, ".") }

// IPv6Pool names the AddressPool of the network's second family.
func (n TenantNetwork) IPv6Pool() string { return n.Name + "-ipv6" }

// LoadBalancerPool names the AddressPool of the network's load-balancer addresses.
func (n TenantNetwork) LoadBalancerPool() string { return n.Name + "-lb" }

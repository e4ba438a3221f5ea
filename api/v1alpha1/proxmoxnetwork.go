package v1alpha1

import (
	"crypto/sha256"
	"fmt"
	"net/netip"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// VPCLabel names the VirtualPrivateCloud that a ProxmoxNetwork belongs to.
const VPCLabel = "moorage.dev/vpc"

// ProxmoxNetworkSpec is one subnet of a VPC, or one named network of a zone.
// +kubebuilder:validation:XValidation:rule="has(self.vpc) == has(self.subnet)",message="vpc and subnet go together"
// +kubebuilder:validation:XValidation:rule="has(self.vpc) == has(oldSelf.vpc) && (!has(self.vpc) || !has(self.subnet) || (self.vpc == oldSelf.vpc && self.subnet == oldSelf.subnet))",message="vpc and subnet cannot change"
type ProxmoxNetworkSpec struct {
	// Zone names the ProxmoxNetworkZone.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="zone cannot change"
	Zone string `json:"zone"`
	// VPC names the VirtualPrivateCloud. A named network has none.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	VPC string `json:"vpc,omitempty"`
	// Subnet is the name that the VPC gives it.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Subnet string `json:"subnet,omitempty"`
	// VLAN is saved before it is used. Moorage allocates it, and it counts only once status repeats it.
	// +optional
	VLAN            VLAN `json:"vlan,omitempty"`
	NetworkSettings `json:",inline"`
}

// NetworkSettings are what guests on one of a zone's VLANs are told.
// +kubebuilder:validation:XValidation:rule="has(self.addresses)",message="addresses are required",fieldPath=".addresses"
type NetworkSettings struct {
	Addressing `json:",inline"`
	// MTU defaults to the zone's.
	// +kubebuilder:validation:Minimum=576
	// +kubebuilder:validation:Maximum=65520
	// +optional
	MTU int32 `json:"mtu,omitempty"`
	// LoadBalancerAddresses are for Services of type LoadBalancer. They lie in the same subnet, apart from the guests'.
	// +kubebuilder:validation:MaxItems=16
	// +optional
	LoadBalancerAddresses []AddressRange `json:"loadBalancerAddresses,omitempty"`
	// DNSServers default to those of the first network in the tenant's grant.
	// +kubebuilder:validation:MaxItems=8
	// +optional
	DNSServers []IP `json:"dnsServers,omitempty"`
}

// ProxmoxNetworkStatus says whether guests can use the network.
type ProxmoxNetworkStatus struct {
	Observed `json:",inline"`
	// VLAN is set while the zone confirms that this network alone has it.
	// +optional
	VLAN VLAN `json:"vlan,omitempty"`
	// Bridge is the zone's.
	// +optional
	Bridge string `json:"bridge,omitempty"`
	// MTU is the network's, or else the zone's.
	// +optional
	MTU int32 `json:"mtu,omitempty"`
}

// ProxmoxNetwork is one VLAN of a zone. A NIC names it as its network, and its AddressPool has the same name.
// +kubebuilder:validation:XValidation:rule="self.metadata.name.size() <= 63",message="a network's name has at most 63 characters"
// +kubebuilder:resource:categories=moorage,shortName=pxnet
// +kubebuilder:metadata:labels="clusterctl.cluster.x-k8s.io="
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Zone",type=string,JSONPath=`.spec.zone`
// +kubebuilder:printcolumn:name="VLAN",type=integer,JSONPath=`.status.vlan`
// +kubebuilder:printcolumn:name="Gateway",type=string,JSONPath=`.spec.gateway`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ProxmoxNetwork struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ProxmoxNetworkSpec `json:"spec"`
	// +optional
	Status ProxmoxNetworkStatus `json:"status,omitzero"`
}

// SubnetNetwork names the ProxmoxNetwork of a VPC's subnet. No other network's name has a dot.
func SubnetNetwork(vpc, subnet string) string {
	const most = 63
	name := vpc + "." + subnet
	if len(name) <= most {
		return name
	}
	sum := sha256.Sum256([]byte(name))
	return fmt.Sprintf("%s%x", name[:most-8], sum[:4])
}

// Describe names the network as its tenant knows it.
func (o *ProxmoxNetwork) Describe() string {
	if o.Spec.VPC == "" {
		return "network " + o.Name
	}
	return "subnet " + o.Spec.Subnet + " of VPC " + o.Spec.VPC
}

// Router returns the gateway's address with the subnet's prefix length, such as 10.0.0.1/24. Masked, it is the subnet.
func (o *ProxmoxNetwork) Router() netip.Prefix {
	router, _ := netip.ParseAddr(o.Spec.Gateway) // Without a gateway the result is not valid.
	return netip.PrefixFrom(router, int(o.Spec.Prefix))
}

// AsGranted returns the network as part of its tenant's grant, and whether the zone has confirmed its VLAN.
func (o *ProxmoxNetwork) AsGranted() (TenantNetwork, bool) {
	return TenantNetwork{
		Name: o.Name, Bridge: o.Status.Bridge, VLAN: o.Status.VLAN, MTU: o.Status.MTU,
		Addressing: o.Spec.Addressing, LoadBalancerAddresses: o.Spec.LoadBalancerAddresses, DNSServers: o.Spec.DNSServers,
	}, o.Status.VLAN != 0
}

// GetConditions returns the conditions in status.
func (o *ProxmoxNetwork) GetConditions() []metav1.Condition { return o.Status.Conditions }

// SetConditions replaces the conditions in status.
func (o *ProxmoxNetwork) SetConditions(c []metav1.Condition) { o.Status.Conditions = c }

// ProxmoxNetworkList is a list of ProxmoxNetwork.
// +kubebuilder:object:root=true
type ProxmoxNetworkList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ProxmoxNetwork `json:"items"`
}

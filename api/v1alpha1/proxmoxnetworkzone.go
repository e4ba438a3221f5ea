package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// VLAN is an 802.1Q tag.
// +kubebuilder:validation:Minimum=1
// +kubebuilder:validation:Maximum=4094
type VLAN = int32

// VLANRange is one VLAN, such as "120", or a range, such as "101-199".
// +kubebuilder:validation:MaxLength=9
// +kubebuilder:validation:XValidation:rule="self.matches('^[0-9]{1,4}(-[0-9]{1,4})?$') && [self.split('-')].all(r, int(r[0]) >= 2 && int(r[0]) <= int(r[r.size()-1]) && int(r[r.size()-1]) <= 4094)",message="must be a VLAN from 2 to 4094, or a rising range of them such as 101-199"
type VLANRange = string

// ProxmoxNetworkZoneSpec is a VLAN-aware bridge, and the VLANs on it that tenants get.
// +kubebuilder:validation:XValidation:rule="!has(self.networks) || self.networks.all(n, !(has(self.reservedVLANs) && n.vlan in self.reservedVLANs) && !(has(self.staticAssignments) && self.staticAssignments.exists(a, a.vlan == n.vlan)))",message="a named network's VLAN must not be reserved or pinned as well",fieldPath=".networks"
// +kubebuilder:validation:XValidation:rule="!has(self.staticAssignments) || !has(self.reservedVLANs) || self.staticAssignments.all(a, !(a.vlan in self.reservedVLANs))",message="a pinned VLAN must not be reserved as well",fieldPath=".staticAssignments"
type ProxmoxNetworkZoneSpec struct {
	// Site names the ProxmoxSite.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="site cannot change: make another zone"
	Site string `json:"site"`
	// Bridge must be VLAN-aware. A bridge has one zone.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="bridge cannot change: make another zone"
	Bridge BridgeName `json:"bridge"`
	// MTU is that of NICs here. It defaults to Proxmox's.
	// +kubebuilder:validation:Minimum=576
	// +kubebuilder:validation:Maximum=65520
	// +optional
	MTU int32 `json:"mtu,omitempty"`
	// VLANRanges are given to the subnets of VPCs, lowest first. Nothing else may use them on the switches.
	// +kubebuilder:validation:MaxItems=64
	// +optional
	VLANRanges []VLANRange `json:"vlanRanges,omitempty"`
	// ReservedVLANs are never given out.
	// +kubebuilder:validation:MaxItems=256
	// +listType=set
	// +optional
	ReservedVLANs []VLAN `json:"reservedVLANs,omitempty"`
	// StaticAssignments pin VLANs, inside the ranges or not, to subnets. A subnet that has a VLAN keeps it.
	// +kubebuilder:validation:MaxItems=128
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a.vlan == b.vlan))",message="a VLAN can be pinned once"
	// +listType=map
	// +listMapKey=namespace
	// +listMapKey=vpc
	// +listMapKey=subnet
	// +optional
	StaticAssignments []StaticAssignment `json:"staticAssignments,omitempty"`
	// NamespaceSelector says whose VPCs may take VLANs here. Without it, every tenant of the site's may.
	// +optional
	NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector,omitempty"`
	// Networks are routed by the operator. Each joins the grant of one tenant.
	// +kubebuilder:validation:MaxItems=128
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a.vlan == b.vlan))",message="each network needs a VLAN of its own"
	// +listType=map
	// +listMapKey=namespace
	// +listMapKey=name
	// +optional
	Networks []NamedNetwork `json:"networks,omitempty"`
	// Egress lets VPCs with subnets here have gateways.
	// +optional
	Egress *ZoneEgress `json:"egress,omitempty"`
	// ProviderNetwork names the Kube-OVN ProviderNetwork that reaches this bridge's VLANs. With it, pods can join the subnets.
	// +kubebuilder:validation:MaxLength=12
	// +optional
	ProviderNetwork string `json:"providerNetwork,omitempty"`
}

// Label is a DNS label, such as a namespace's name.
// +kubebuilder:validation:MaxLength=63
// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`
type Label = string

// StaticAssignment keeps a VLAN for one subnet of a VPC.
type StaticAssignment struct {
	Namespace Label `json:"namespace"`
	VPC       Label `json:"vpc"`
	Subnet    Label `json:"subnet"`
	VLAN      VLAN  `json:"vlan"`
}

// NamedNetwork is a VLAN that the operator routes, for one tenant.
type NamedNetwork struct {
	Namespace Label `json:"namespace"`
	// Name is what the tenant writes in proxmox.network.name.
	Name Label `json:"name"`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="vlan cannot change: add a network of another name, and remove this one"
	VLAN            VLAN `json:"vlan"`
	NetworkSettings `json:",inline"`
}

// ProxmoxNetworkZoneStatus counts the VLANs in the zone's ranges.
type ProxmoxNetworkZoneStatus struct {
	Observed `json:",inline"`
	// TotalVLANs is the sum of those allocated and those free.
	// +optional
	TotalVLANs int32 `json:"totalVLANs"`
	// AllocatedVLANs counts those that subnets have.
	// +optional
	AllocatedVLANs int32 `json:"allocatedVLANs"`
	// FreeVLANs counts those that any subnet could get.
	// +optional
	FreeVLANs int32 `json:"freeVLANs"`
}

// ProxmoxNetworkZone is where private subnets get their VLANs.
// +kubebuilder:validation:XValidation:rule="self.metadata.name.size() <= 63",message="a zone's name has at most 63 characters"
// +kubebuilder:resource:scope=Cluster,categories=moorage,shortName=pxzone
// +kubebuilder:metadata:labels="clusterctl.cluster.x-k8s.io="
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Bridge",type=string,JSONPath=`.spec.bridge`
// +kubebuilder:printcolumn:name="Allocated",type=integer,JSONPath=`.status.allocatedVLANs`
// +kubebuilder:printcolumn:name="Free",type=integer,JSONPath=`.status.freeVLANs`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ProxmoxNetworkZone struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ProxmoxNetworkZoneSpec `json:"spec"`
	// +optional
	Status ProxmoxNetworkZoneStatus `json:"status,omitzero"`
}

// GetConditions returns the conditions in status.
func (o *ProxmoxNetworkZone) GetConditions() []metav1.Condition { return o.Status.Conditions }

// SetConditions replaces the conditions in status.
func (o *ProxmoxNetworkZone) SetConditions(c []metav1.Condition) { o.Status.Conditions = c }

// ProxmoxNetworkZoneList is a list of ProxmoxNetworkZone.
// +kubebuilder:object:root=true
type ProxmoxNetworkZoneList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ProxmoxNetworkZone `json:"items"`
}

package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"moorage.dev/moorage/api/v1alpha1"
)

// EgressReadyCondition is true once a VPC's gateways route its subnets. Ready includes it while egress is enabled.
const EgressReadyCondition = "EgressReady"

// VirtualPrivateCloudSpec is a tenant's private subnets, and their way out.
// +kubebuilder:validation:XValidation:rule=`!self.?egress.?enabled.orValue(false) || (has(self.subnets) && self.subnets.exists(s, has(s.proxmox)))`,message="needs a subnet with a proxmox key: add one, or turn egress off",fieldPath=".egress.enabled"
// +kubebuilder:validation:XValidation:rule=`!self.?egress.?enabled.orValue(false) || !has(self.subnets) || self.subnets.filter(s, has(s.proxmox)).size() <= 31`,message="a gateway routes at most 31 subnets: move some to another VPC",fieldPath=".egress.enabled"
// +kubebuilder:validation:XValidation:rule=`!self.?egress.?enabled.orValue(false) || !has(self.subnets) || self.subnets.all(a, !has(a.proxmox) || !has(a.proxmox.zone) || a.proxmox.zone == "" || self.subnets.all(b, !has(b.proxmox) || !has(b.proxmox.zone) || b.proxmox.zone == "" || b.proxmox.zone == a.proxmox.zone))`,message="needs all subnets in one zone: make a VPC for each zone",fieldPath=".egress.enabled"
// +kubebuilder:validation:XValidation:rule=`!has(self.routes) || self.routes.all(r, !isIP(r.nextHopIP) || (has(self.peers) && self.peers.size() > 0 && r.nextHopIP.startsWith("169.254.")) || (has(self.subnets) && self.subnets.exists(s, has(s.cidr) && isCIDR(s.cidr) && cidr(s.cidr).containsIP(r.nextHopIP))))`,message="each nextHopIP must lie in one of the VPC's subnets",fieldPath=".routes"
type VirtualPrivateCloudSpec struct {
	// +kubebuilder:validation:MaxItems=256
	// +listType=map
	// +listMapKey=name
	Subnets []Subnet `json:"subnets,omitempty"`
	// Peers are not honoured.
	// +kubebuilder:validation:MaxItems=64
	Peers []Peer `json:"peers,omitempty"`
	// Routes are followed by the gateways, and by Kube-OVN's router where that is installed.
	// +kubebuilder:validation:MaxItems=64
	Routes []Route `json:"routes,omitempty"`
	Egress Egress  `json:"egress,omitzero"`
}

// Subnet is a VLAN on Proxmox if it has the key proxmox, and otherwise an overlay of Kube-OVN.
// +kubebuilder:validation:XValidation:rule=`!has(oldSelf.proxmox) || has(self.proxmox)`,message="cannot be dropped, since guests would lose their VLAN: remove the whole subnet",fieldPath=".proxmox"
// +kubebuilder:validation:XValidation:rule=`!has(oldSelf.proxmox) || !has(self.cidr) || self.cidr == oldSelf.cidr`,message="cannot change: add another subnet, and remove this one",fieldPath=".cidr"
// +kubebuilder:validation:XValidation:rule=`!has(self.proxmox) || self.?cidr.orValue("") != ""`,message="is required beside proxmox, such as 10.0.0.0/24",fieldPath=".cidr"
// +kubebuilder:validation:XValidation:rule=`!has(self.proxmox) || !has(self.cidr) || !isCIDR(self.cidr) || (cidr(self.cidr).ip().family() == 4 && cidr(self.cidr).prefixLength() >= 8 && cidr(self.cidr).prefixLength() <= 28)`,message="must be IPv4 with a prefix from /8 to /28 beside proxmox",fieldPath=".cidr"
// +kubebuilder:validation:XValidation:rule=`!has(self.proxmox) || !has(self.cidr) || !isCIDR(self.cidr) || cidr(self.cidr) == cidr(self.cidr).masked()`,message="has host bits set: write the subnet's first address, such as 10.0.0.0/24",fieldPath=".cidr"
// +kubebuilder:validation:XValidation:rule=`!has(self.proxmox) || !has(self.cidr) || !isCIDR(self.cidr) || cidr(self.cidr).ip().isGlobalUnicast()`,message="must not be a loopback, link-local or multicast block",fieldPath=".cidr"
// +kubebuilder:validation:XValidation:rule=`!has(self.proxmox) || !has(self.allowSubnets) || self.allowSubnets.size() == 0`,message="works only on overlay subnets, and the proxmox key makes this one VLAN-backed: remove one of the two",fieldPath=".allowSubnets"
// +kubebuilder:validation:XValidation:rule=`!has(self.proxmox) || !has(self.proxmox.vmRange) || !has(self.cidr) || [(self.cidr + "-" + self.proxmox.vmRange).findAll("[0-9]+")].all(n, n.size() != 13 || int(n[4]) < 8 || int(n[4]) > 28 || [[0, 5, 9].map(i, ((int(n[i]) * 256 + int(n[i+1])) * 256 + int(n[i+2])) * 256 + int(n[i+3]))].all(a, a[0] + 1 < a[1] && a[1] <= a[2] && a[2] + 1 < a[0] + [16777216, 65536, 256][int(n[4]) / 8 - 1] / [1, 2, 4, 8, 16, 32, 64, 128][int(n[4]) % 8]))`,message="must rise, and lie strictly between the gateway (the subnet's first address) and the broadcast address",fieldPath=".proxmox.vmRange"
type Subnet struct {
	// +required
	Name v1alpha1.Label `json:"name"`
	// +kubebuilder:validation:MaxLength=49
	// +kubebuilder:validation:XValidation:rule=`self == "" || isCIDR(self)`,message="must be a CIDR, such as 10.0.0.0/24"
	CIDR string `json:"cidr,omitempty"`
	// AllowSubnets may reach an overlay subnet.
	// +kubebuilder:validation:MaxItems=64
	AllowSubnets []CIDR `json:"allowSubnets,omitempty"`
	// Proxmox makes the subnet a VLAN, even when it is empty.
	Proxmox *SubnetProxmox `json:"proxmox,omitempty"`
}

// CIDR is a block of addresses.
// +kubebuilder:validation:MaxLength=49
// +kubebuilder:validation:XValidation:rule="isCIDR(self)",message="must be a CIDR, such as 10.0.0.0/24"
type CIDR = string

// SubnetProxmox places a subnet.
type SubnetProxmox struct {
	// Zone names a ProxmoxNetworkZone. It defaults to the only one that the namespace may use.
	// +kubebuilder:validation:MaxLength=63
	Zone string `json:"zone,omitempty"`
	// VMRange holds the guests' addresses, as first-last. It defaults to the middle half of the subnet.
	// +kubebuilder:validation:MaxLength=31
	// +kubebuilder:validation:XValidation:rule=`self == "" || (self.matches("^[0-9.]+-[0-9.]+$") && self.split("-", 2).all(a, isIP(a)))`,message="must be a range of IPv4 addresses, such as 10.0.0.10-10.0.0.99"
	VMRange string `json:"vmRange,omitempty"`
}

// Peer is another VPC.
type Peer struct {
	// +required
	VPCName Name `json:"vpcName"`
	// +required
	TenantNamespace Name `json:"tenantNamespace"`
}

// Route sends a block of addresses to a guest or pod in the VPC.
type Route struct {
	// +required
	CIDR CIDR `json:"cidr"`
	// +required
	NextHopIP v1alpha1.IP `json:"nextHopIP"`
}

// Egress gives the VLAN-backed subnets a router with a way out.
type Egress struct {
	Enabled bool `json:"enabled,omitempty"`
	// Replicas is how many gateway guests run. It defaults to 1.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=8
	Replicas int32 `json:"replicas,omitempty"`
	// InternalCIDR is not honoured.
	// +kubebuilder:validation:MaxLength=49
	InternalCIDR string `json:"internalCidr,omitempty"`
}

// Gateways is how many gateway guests are asked for.
func (e Egress) Gateways() int32 {
	if !e.Enabled {
		return 0
	}
	return max(e.Replicas, 1)
}

// VirtualPrivateCloudStatus is how a VPC is doing. Two controllers write it, so each must use an optimistic lock.
type VirtualPrivateCloudStatus struct {
	v1alpha1.Observed `json:",inline"`
	// +listType=map
	// +listMapKey=name
	Subnets []SubnetStatus `json:"subnets,omitempty"`
}

// SubnetStatus is what the platform chose for a subnet.
type SubnetStatus struct {
	// +required
	Name    string `json:"name"`
	Zone    string `json:"zone,omitempty"`
	VLAN    int32  `json:"vlan,omitempty"`
	Gateway string `json:"gateway,omitempty"`
	VMRange string `json:"vmRange,omitempty"`
	// KubeOVNSubnet names the Subnet and the NetworkAttachmentDefinition through which pods join.
	KubeOVNSubnet string `json:"kubeOVNSubnet,omitempty"`
}

// VirtualPrivateCloud is a tenant's private network.
// +kubebuilder:resource:path=virtualprivateclouds,singular=virtualprivatecloud,categories=moorage
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z]([a-z0-9-]{0,31}[a-z0-9])?$')",message="metadata.name must be at most 33 lower-case letters, digits and dashes, starting with a letter"
// +kubebuilder:metadata:labels={"clusterctl.cluster.x-k8s.io=","clusterctl.cluster.x-k8s.io/move-hierarchy="}
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type VirtualPrivateCloud struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// AppVersion is the version of Cozystack's chart. It has no meaning here.
	AppVersion Name `json:"appVersion,omitempty"`
	// +kubebuilder:default={}
	Spec   VirtualPrivateCloudSpec   `json:"spec"`
	Status VirtualPrivateCloudStatus `json:"status,omitzero"`
}

// GetConditions returns the conditions in status.
func (o *VirtualPrivateCloud) GetConditions() []metav1.Condition { return o.Status.Conditions }

// SetConditions replaces the conditions in status.
func (o *VirtualPrivateCloud) SetConditions(c []metav1.Condition) { o.Status.Conditions = c }

// VirtualPrivateCloudList is a list of VirtualPrivateCloud.
// +kubebuilder:object:root=true
type VirtualPrivateCloudList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []VirtualPrivateCloud `json:"items"`
}

package v1alpha1

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

const (
	// GuestGoneReason is a ProxmoxMachine's Ready reason once there is proof that its VM no longer exists.
	GuestGoneReason = "GuestGone"
	// HostLabel holds, on a Node, the Proxmox host that its VM is on.
	HostLabel = "topology.moorage.dev/host"
	// AddressInUseFinalizer keeps an address allocated for as long as a VM may have it.
	AddressInUseFinalizer = "moorage.dev/address-in-use"
)

// MachineConfig describes a VM. Whatever it leaves out comes from the tenant's grant.
// +kubebuilder:validation:XValidation:rule="!has(self.sockets) || self.cores % self.sockets == 0",message="cores is the total of virtual CPUs, so sockets must divide it",fieldPath=".sockets"
// +kubebuilder:validation:XValidation:rule="!has(self.balloonMiB) || self.balloonMiB <= self.memoryMiB",message="balloonMiB must not be above memoryMiB",fieldPath=".balloonMiB"
type MachineConfig struct {
	// +optional
	Image ImageSelector `json:"image,omitzero"`
	// Cores is the total of virtual CPUs.
	// +kubebuilder:default=2
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1024
	// +optional
	Cores int32 `json:"cores,omitempty"`
	// Sockets share the cores equally. It defaults to 1.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=16
	// +optional
	Sockets int32 `json:"sockets,omitempty"`
	// NUMA shows each socket as a NUMA node.
	// +optional
	NUMA bool `json:"numa,omitempty"`
	// CPULimit caps the VM at the time of this many host CPUs.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=128
	// +optional
	CPULimit int32 `json:"cpuLimit,omitempty"`
	// +kubebuilder:default=4096
	// +kubebuilder:validation:Minimum=16
	// +kubebuilder:validation:Maximum=16777216
	// +optional
	MemoryMiB int32 `json:"memoryMiB,omitempty"`
	// BalloonMiB is the least memory that a host under pressure leaves the VM, and 0 removes the balloon device.
	// Left out, the VM keeps all of its memory.
	// +kubebuilder:validation:Minimum=0
	// +optional
	BalloonMiB *int32 `json:"balloonMiB,omitempty"`
	// CPUType is a Proxmox CPU model.
	// +kubebuilder:default=x86-64-v2-AES
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9][a-zA-Z0-9_.-]*$`
	// +optional
	CPUType string `json:"cpuType,omitempty"`
	// Firmware defaults to the template's.
	// +optional
	Firmware Firmware `json:"firmware,omitempty"`
	// Chipset defaults to the template's.
	// +kubebuilder:validation:Enum=i440fx;q35
	// +optional
	Chipset string `json:"chipset,omitempty"`
	// DiskSize is the least size of the boot disk. A larger image is not shrunk.
	// +optional
	DiskSize *resource.Quantity `json:"diskSize,omitempty"`
	// DiskOptions are the boot disk's.
	// +optional
	DiskOptions DiskOptions `json:"diskOptions,omitzero"`
	// Disks come on top of the boot disk.
	// +kubebuilder:validation:MaxItems=15
	// +listType=map
	// +listMapKey=name
	// +optional
	Disks []Disk `json:"disks,omitempty"`
	// Storage holds the VM's disks. It defaults to the template's if the tenant has that, or else to the tenant's first.
	// +optional
	Storage StorageID `json:"storage,omitempty"`
	// FullClone copies the template's disk. Without it the clone is linked wherever the storage allows.
	// +optional
	FullClone bool `json:"fullClone,omitempty"`
	// Hosts narrows the cluster's hosts for this machine.
	// +kubebuilder:validation:MaxItems=128
	// +optional
	Hosts []HostName `json:"hosts,omitempty"`
	// VMIDs narrows the tenant's range for this machine.
	// +optional
	VMIDs *VMIDRange `json:"vmids,omitempty"`
	// NICs become net0, net1 and so on. Empty means one NIC on the tenant's first network.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:XValidation:rule="self.filter(n, has(n.nodeIP) && n.nodeIP).size() <= 1",message="at most one NIC has nodeIP"
	// +optional
	NICs []NIC `json:"nics,omitempty"`
	// VRFs are not for Talos, which does not read them from a seed.
	// +kubebuilder:validation:MaxItems=8
	// +listType=map
	// +listMapKey=name
	// +optional
	VRFs []VRF `json:"vrfs,omitempty"`
	// Devices are passed through from the host.
	// +kubebuilder:validation:MaxItems=16
	// +optional
	Devices []Device `json:"devices,omitempty"`
	// DNSServers default to the cluster's.
	// +kubebuilder:validation:MaxItems=8
	// +optional
	DNSServers []IP `json:"dnsServers,omitempty"`
	// +kubebuilder:validation:MaxItems=6
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:Pattern=`^[a-zA-Z0-9]([a-zA-Z0-9.-]*[a-zA-Z0-9])?$`
	// +optional
	SearchDomains []string `json:"searchDomains,omitempty"`
	// Tags replace the template's on the VM.
	// +kubebuilder:validation:MaxItems=32
	// +optional
	Tags []Tag `json:"tags,omitempty"`
	// Description goes into the VM's notes, above the stamp.
	// +kubebuilder:validation:MaxLength=4096
	// +kubebuilder:validation:XValidation:rule="!self.matches('moorage(-[a-z]+)?/[0-9]')",message="must not hold what looks like one of Moorage's stamps"
	// +optional
	Description string `json:"description,omitempty"`
	// +optional
	Options VMOptions `json:"options,omitzero"`
	// StartOnBoot has the host start the VM when it boots. It defaults to true.
	// +optional
	StartOnBoot *bool `json:"startOnBoot,omitempty"`
	// AutoStart has Moorage start the VM whenever it finds it stopped. It defaults to true, and may be changed at any time.
	// +optional
	AutoStart *bool `json:"autoStart,omitempty"`
	// HighAvailability has Proxmox HA restart the VM on another of its hosts. All its disks must be on shared storage.
	// +optional
	HighAvailability bool `json:"highAvailability,omitempty"`
	// InstanceType is the Node's instance-type label. It defaults to the size, such as 2c-4096m.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9]([a-zA-Z0-9_.-]*[a-zA-Z0-9])?$`
	// +optional
	InstanceType string `json:"instanceType,omitempty"`
}

// NodeNIC is the index of the NIC whose addresses are the Node's own.
func (c *MachineConfig) NodeNIC() int {
	return max(0, slices.IndexFunc(c.NICs, func(nic NIC) bool { return nic.NodeIP }))
}

// ImageSelector picks one of the images that the tenant may boot. Empty picks the tenant's default.
// +kubebuilder:validation:XValidation:rule="[has(self.name), has(self.tags), has(self.vmid)].filter(x, x).size() <= 1",message="set only one of name, tags and vmid"
type ImageSelector struct {
	// Name names a ProxmoxImage.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Name string `json:"name,omitempty"`
	// Tags must all be among the tags of exactly one image.
	// +kubebuilder:validation:MaxItems=32
	// +optional
	Tags []Tag `json:"tags,omitempty"`
	// Match says which images the tags select: any that has them all (Subset, the default), one that has no others
	// (Exact), or the one with the fewest others (Closest).
	// +kubebuilder:validation:Enum=Subset;Exact;Closest
	// +optional
	Match string `json:"match,omitempty"`
	// VMID names a template, and with it the copies that have the same tags on other hosts.
	// +kubebuilder:validation:Minimum=100
	// +optional
	VMID int32 `json:"vmid,omitempty"`
}

// Standalone describes a machine of no cluster, such as a gateway.
// +kubebuilder:validation:XValidation:rule="has(self.userDataSecret) != has(self.replica)",message="userDataSecret is required, except for a replica",fieldPath=".userDataSecret"
type Standalone struct {
	// UserDataSecret names a Secret in this namespace whose key value holds the guest's user data.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	UserDataSecret string `json:"userDataSecret,omitempty"`
	// Group names the machines in this namespace that are kept on different hosts where there are enough.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Group string `json:"group,omitempty"`
	// Replica is written by a ProxmoxInstance.
	// +optional
	Replica *Replica `json:"replica,omitempty"`
}

// ProxmoxMachineSpec is a VM's description and what Moorage allocated for it.
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.id) || (has(self.id) && self.id == oldSelf.id)",message="id cannot change or be removed: it is in the VM's stamp",fieldPath=".id"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || (has(self.providerID) && self.providerID == oldSelf.providerID)",message="providerID cannot change or be removed",fieldPath=".providerID"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || !has(oldSelf.placement) || (has(self.placement) && self.placement.vmid == oldSelf.placement.vmid)",message="the VMID cannot change once the VM exists",fieldPath=".placement"
// +kubebuilder:validation:XValidation:rule="(has(self.standalone) && has(self.standalone.replica)) || !has(oldSelf.providerID) || !has(oldSelf.placement) || !has(oldSelf.placement.reserved) || (has(self.placement) && has(self.placement.reserved) && self.placement.reserved == oldSelf.placement.reserved)",message="what is reserved cannot change once the VM exists",fieldPath=".placement"
// +kubebuilder:validation:XValidation:rule="(has(self.standalone) && has(self.standalone.replica)) == (has(oldSelf.standalone) && has(oldSelf.standalone.replica))",message="a machine is a replica from the start, or never",fieldPath=".standalone"
type ProxmoxMachineSpec struct {
	MachineConfig `json:",inline"`
	// Standalone is for a machine that no Cluster API Machine owns.
	// +optional
	Standalone *Standalone `json:"standalone,omitempty"`
	// ID is the machine's identity: the VM's SMBIOS UUID, and part of its stamp. Moorage allocates it.
	// +kubebuilder:validation:MaxLength=36
	// +kubebuilder:validation:Pattern=`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`
	// +optional
	ID string `json:"id,omitempty"`
	// Placement is saved before the VM is made. Moorage allocates it.
	// +optional
	Placement *Placement `json:"placement,omitempty"`
	// ProviderID is proxmox://ID, set once the VM has started.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	ProviderID string `json:"providerID,omitempty"`
}

// Placement is where a machine's VM is, or is going to be.
type Placement struct {
	Host HostName `json:"host"`
	// +kubebuilder:validation:Minimum=100
	VMID int32 `json:"vmid"`
	// Storage holds the VM's disks.
	Storage StorageID `json:"storage"`
	// Image names the ProxmoxImage, if the VM is cloned from one.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Image string `json:"image,omitempty"`
	// Template is what the VM is cloned from. It is saved before the clone is asked for.
	// +optional
	Template *Template `json:"template,omitempty"`
	// Reserved is what the machine counts for against its host and its tenant's quota.
	// +optional
	Reserved *Reserved `json:"reserved,omitempty"`
}

// Reserved is what a VM was admitted with. Later edits change neither the VM nor this, unless the machine is a replica.
type Reserved struct {
	// Cores and the memory are 0 for a retired replica, which counts only with its disks.
	// +kubebuilder:validation:Minimum=0
	Cores int32 `json:"cores"`
	// +kubebuilder:validation:Minimum=0
	MemoryMiB int32 `json:"memoryMiB"`
	// DiskMiB is by storage.
	// +kubebuilder:validation:MaxProperties=16
	// +kubebuilder:validation:XValidation:rule="self.all(s, self[s] >= 0 && self[s] <= 17179869184)",message="must be between 0 and 16 PiB"
	// +optional
	DiskMiB map[string]int64 `json:"diskMiB,omitempty"`
	// ImageMiB is the size of the template's boot disk, if it was known. DiskMiB includes it.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=17179869184
	// +optional
	ImageMiB int64 `json:"imageMiB,omitempty"`
	// Devices has a mapping once for each device.
	// +kubebuilder:validation:MaxItems=16
	// +optional
	Devices []MappingID `json:"devices,omitempty"`
	// HighAvailability says that Proxmox's HA configuration may have entries for the VM.
	// +optional
	HighAvailability bool `json:"highAvailability,omitempty"`
}

// ProxmoxMachineStatus follows Cluster API's contract, and holds what the Node's labels are made from.
type ProxmoxMachineStatus struct {
	Observed `json:",inline"`
	// +optional
	Initialization Initialization `json:"initialization,omitzero"`
	// Addresses are the host name and the allocated addresses, the Node's own first. They are set before the VM starts.
	// +optional
	Addresses []clusterv1.MachineAddress `json:"addresses,omitempty"`
	// +optional
	Region string `json:"region,omitempty"`
	// Zone is the failure domain, or else the host.
	// +optional
	Zone string `json:"zone,omitempty"`
	// FailureDomain is the one that the VM is in now.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	FailureDomain string `json:"failureDomain,omitempty"`
	// +optional
	InstanceType string `json:"instanceType,omitempty"`
}

// ProxmoxMachine is one VM: Cluster API's infrastructure machine. The guest's host name is this object's name.
// +kubebuilder:resource:categories={moorage,cluster-api},shortName=pxmachine
// +kubebuilder:validation:XValidation:rule="self.metadata.name.size() <= 63",message="a machine's name has at most 63 characters, because it is the guest's host name"
// +kubebuilder:metadata:labels={"clusterctl.cluster.x-k8s.io=","cluster.x-k8s.io/provider=infrastructure-moorage","cluster.x-k8s.io/v1beta2=v1alpha1"}
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Host",type=string,JSONPath=`.spec.placement.host`
// +kubebuilder:printcolumn:name="VMID",type=integer,JSONPath=`.spec.placement.vmid`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ProxmoxMachine struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:default={}
	// +optional
	Spec ProxmoxMachineSpec `json:"spec"`
	// +optional
	Status ProxmoxMachineStatus `json:"status,omitzero"`
}

// GetConditions returns the conditions in status.
func (o *ProxmoxMachine) GetConditions() []metav1.Condition { return o.Status.Conditions }

// SetConditions replaces the conditions in status.
func (o *ProxmoxMachine) SetConditions(c []metav1.Condition) { o.Status.Conditions = c }

// ProxmoxMachineList is a list of ProxmoxMachine.
// +kubebuilder:object:root=true
type ProxmoxMachineList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ProxmoxMachine `json:"items"`
}

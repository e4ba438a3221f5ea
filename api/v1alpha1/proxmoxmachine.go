package v1alpha1

import (
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
)

// GuestGoneReason is a ProxmoxMachine's Ready reason once there is proof that its VM no longer exists.
const GuestGoneReason = "GuestGone"

// MachineConfig describes a VM. Whatever it leaves out comes from the tenant's grant.
type MachineConfig struct {
	// +optional
	Image ImageSelector `json:"image,omitzero"`
	// +kubebuilder:default=2
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1024
	// +optional
	Cores int32 `json:"cores,omitempty"`
	// +kubebuilder:default=4096
	// +kubebuilder:validation:Minimum=16
	// +kubebuilder:validation:Maximum=16777216
	// +optional
	MemoryMiB int32 `json:"memoryMiB,omitempty"`
	// CPUType is a Proxmox CPU model.
	// +kubebuilder:default=x86-64-v2-AES
	// +kubebuilder:validation:MaxLength=64
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9][a-zA-Z0-9_.-]*$`
	// +optional
	CPUType string `json:"cpuType,omitempty"`
	// DiskSize is the least size of the boot disk. A larger image is not shrunk.
	// +optional
	DiskSize *resource.Quantity `json:"diskSize,omitempty"`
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
	// NICs become net0, net1 and so on. Empty means one NIC on the tenant's first network.
	// +kubebuilder:validation:MaxItems=32
	// +optional
	NICs []NIC `json:"nics,omitempty"`
	// Devices are passed through from the host.
	// +kubebuilder:validation:MaxItems=16
	// +optional
	Devices []Device `json:"devices,omitempty"`
	// DNSServers default to the cluster's.
	// +kubebuilder:validation:MaxItems=8
	// +optional
	DNSServers []IP `json:"dnsServers,omitempty"`
	// InstanceType is the Node's instance-type label. It defaults to the size, such as 2c-4096m.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9]([a-zA-Z0-9_.-]*[a-zA-Z0-9])?$`
	// +optional
	InstanceType string `json:"instanceType,omitempty"`
}

// ImageSelector picks one of the images that the tenant may boot. Empty picks the tenant's default.
// +kubebuilder:validation:XValidation:rule="!(has(self.name) && has(self.tags))",message="set name or tags, not both"
type ImageSelector struct {
	// Name names a ProxmoxImage.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Name string `json:"name,omitempty"`
	// Tags must all be among the tags of exactly one image.
	// +kubebuilder:validation:MaxItems=32
	// +optional
	Tags []Tag `json:"tags,omitempty"`
}

// Device is one PCI device, such as a GPU.
type Device struct {
	// Mapping must be among the tenant's devices.
	Mapping MappingID `json:"mapping"`
}

// Standalone describes a machine of no cluster, such as a gateway.
type Standalone struct {
	// UserDataSecret names a Secret in this namespace whose key value holds the guest's user data.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	UserDataSecret string `json:"userDataSecret"`
	// Group names the machines in this namespace that are kept on different hosts where there are enough.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Group string `json:"group,omitempty"`
}

// NIC attaches a VM to one of the tenant's networks.
type NIC struct {
	// Network names a network of the tenant's grant. It defaults to the first.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Network string `json:"network,omitempty"`
	// MTU defaults to the network's.
	// +kubebuilder:validation:Minimum=576
	// +kubebuilder:validation:Maximum=65520
	// +optional
	MTU int32 `json:"mtu,omitempty"`
	// AddressPoolRef names the pool, of any IPAM provider, that gives the address. It defaults to the network's own.
	// The address must lie among the network's.
	// +optional
	AddressPoolRef ipamv1.IPPoolReference `json:"addressPoolRef,omitzero"`
}

// ProxmoxMachineSpec is a VM's description and what Moorage allocated for it.
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.id) || (has(self.id) && self.id == oldSelf.id)",message="id cannot change or be removed: it is in the VM's stamp",fieldPath=".id"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || (has(self.providerID) && self.providerID == oldSelf.providerID)",message="providerID cannot change or be removed",fieldPath=".providerID"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.providerID) || !has(oldSelf.placement) || (has(self.placement) && self.placement.vmid == oldSelf.placement.vmid)",message="the VMID cannot change once the VM exists",fieldPath=".placement"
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
}

// ProxmoxMachineStatus follows Cluster API's contract, and holds what the Node's labels are made from.
type ProxmoxMachineStatus struct {
	Observed `json:",inline"`
	// +optional
	Initialization Initialization `json:"initialization,omitzero"`
	// Addresses are the host name and the allocated addresses, first NIC first. They are set before the VM starts.
	// +optional
	Addresses []clusterv1.MachineAddress `json:"addresses,omitempty"`
	// +optional
	Region string `json:"region,omitempty"`
	// +optional
	Zone string `json:"zone,omitempty"`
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

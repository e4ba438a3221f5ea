package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Runtime is what an instance's replicas run as.
// +kubebuilder:validation:Enum=vm;lxc
type Runtime string

// The runtimes. A container is always unprivileged.
const (
	RuntimeVM  Runtime = "vm"
	RuntimeLXC Runtime = "lxc"
)

// SSHKey is one public key, as in authorized_keys but without options.
// +kubebuilder:validation:MaxLength=4096
// +kubebuilder:validation:Pattern=`^(ssh-(ed25519|rsa)|ecdsa-sha2-nistp(256|384|521)|sk-(ssh-ed25519|ecdsa-sha2-nistp256)@openssh\.com) [A-Za-z0-9+/]+={0,2}( [ -~]*)?\n?$`
type SSHKey = string

// Archive is the volume id of a container archive, such as local:vztmpl/debian-13.tar.zst.
// +kubebuilder:validation:MaxLength=255
// +kubebuilder:validation:Pattern=`^[a-zA-Z][a-zA-Z0-9_.-]*[a-zA-Z0-9]:vztmpl/[a-zA-Z0-9][a-zA-Z0-9_.+~-]*\.tar(\.(gz|xz|zst|bz2))?$`
type Archive = string

// MountPath is an absolute path whose parts begin with a letter, a digit or an underscore.
// +kubebuilder:validation:MaxLength=200
// +kubebuilder:validation:Pattern=`^(/[a-zA-Z0-9_][a-zA-Z0-9_.-]*)+$`
type MountPath = string

// ProxmoxInstanceSpec describes each replica. Sizes, replicas, ports and what is kept can change.
// +kubebuilder:validation:XValidation:rule="self.runtime == 'lxc' || !has(self.image.archive)",message="an archive is for runtime lxc: give a VM an image's name, its tags or a template's vmid",fieldPath=".image.archive"
// +kubebuilder:validation:XValidation:rule="self.runtime == 'vm' || has(self.image.archive) || has(self.image.vmid)",message="runtime lxc needs an archive, or the vmid of a container template",fieldPath=".image"
// +kubebuilder:validation:XValidation:rule="self.runtime == 'vm' || !has(self.userData)",message="Proxmox gives a container no user data: use an archive or a template that has what it needs",fieldPath=".userData"
// +kubebuilder:validation:XValidation:rule="self.runtime == 'vm' || !has(self.image.vmid) || !has(self.sshKeys)",message="Proxmox adds no key to a cloned container: use an archive, or a template that has the keys",fieldPath=".sshKeys"
// +kubebuilder:validation:XValidation:rule="has(self.networks) == has(oldSelf.networks) && (!has(self.networks) || self.networks == oldSelf.networks)",message="networks cannot change: delete the instance and make it again",fieldPath=".networks"
// +kubebuilder:validation:XValidation:rule="has(self.sshKeys) == has(oldSelf.sshKeys) && (!has(self.sshKeys) || self.sshKeys == oldSelf.sshKeys)",message="sshKeys cannot change: only a new guest reads them, so edit authorized_keys in the guest",fieldPath=".sshKeys"
// +kubebuilder:validation:XValidation:rule="has(self.userData) == has(oldSelf.userData) && (!has(self.userData) || self.userData == oldSelf.userData)",message="userData cannot change: delete the instance and make it again",fieldPath=".userData"
// +kubebuilder:validation:XValidation:rule="has(self.storage) == has(oldSelf.storage) && (!has(self.storage) || self.storage == oldSelf.storage)",message="storage cannot change: delete the instance and make it again",fieldPath=".storage"
// +kubebuilder:validation:XValidation:rule="has(self.disks) == has(oldSelf.disks) && (!has(self.disks) || size(self.disks) == size(oldSelf.disks) && oldSelf.disks.all(o, self.disks.exists(d, d.name == o.name)))",message="disks cannot be added or removed: keep those that you need, delete the instance and make it again",fieldPath=".disks"
type ProxmoxInstanceSpec struct {
	// Runtime is vm or lxc.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="runtime cannot change: delete the instance and make it again"
	Runtime Runtime `json:"runtime"`
	// Image is what the root disk starts as.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="image cannot change: delete the instance and make it again"
	Image InstanceImage `json:"image"`
	// Replicas are guests, each on a host and with disks of its own. One that is scaled away is deleted.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=16
	// +optional
	Replicas int32 `json:"replicas,omitempty"`
	// Cores is the number of virtual CPUs. A change restarts a VM.
	// +kubebuilder:default=1
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=1024
	// +optional
	Cores int32 `json:"cores,omitempty"`
	// MemoryMiB is the guest's memory. A change restarts a VM.
	// +kubebuilder:default=1024
	// +kubebuilder:validation:Minimum=64
	// +kubebuilder:validation:Maximum=16777216
	// +optional
	MemoryMiB int32 `json:"memoryMiB,omitempty"`
	// RootDiskGiB is the least size of the root disk. A larger one is not shrunk.
	// +kubebuilder:default=8
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65536
	// +optional
	RootDiskGiB int32 `json:"rootDiskGiB,omitempty"`
	// Storage holds the root disk. It defaults to the image's if the tenant has that, or else to the tenant's first.
	// +optional
	Storage StorageID `json:"storage,omitempty"`
	// Disks are for data. A replica takes over those of the same names that an earlier instance of this name kept.
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a.mountPath == b.mountPath))",message="each disk needs a mountPath of its own"
	// +listType=map
	// +listMapKey=name
	// +optional
	Disks []InstanceDisk `json:"disks,omitempty"`
	// Networks each give a NIC with an address. The first has the default route. Empty means the tenant's first.
	// +kubebuilder:validation:MaxItems=8
	// +optional
	Networks []InstanceNetwork `json:"networks,omitempty"`
	// SSHKeys may log in: as the image's default user in a VM, and as root in a container.
	// +kubebuilder:validation:MaxItems=16
	// +optional
	SSHKeys []SSHKey `json:"sshKeys,omitempty"`
	// UserData is for a VM's cloud-init. Whoever may read the instance can read it.
	// +kubebuilder:validation:MaxLength=65536
	// +optional
	UserData string `json:"userData,omitempty"`
	// Ports are published in the Service. They filter nothing.
	// +kubebuilder:validation:MaxItems=32
	// +listType=map
	// +listMapKey=name
	// +optional
	Ports []InstancePort `json:"ports,omitempty"`
}

// InstanceImage picks one of the images that the tenant may boot.
// +kubebuilder:validation:XValidation:rule="[has(self.name), has(self.tags), has(self.vmid), has(self.archive)].filter(x, x).size() == 1",message="set exactly one of name, tags, vmid and archive"
type InstanceImage struct {
	// Name names a ProxmoxImage, for a VM.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Name string `json:"name,omitempty"`
	// Tags must all be among the tags of exactly one image, for a VM.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +optional
	Tags []Tag `json:"tags,omitempty"`
	// VMID names a template in the site's template pool: a VM or a container, as the runtime is.
	// +kubebuilder:validation:Minimum=100
	// +kubebuilder:validation:Maximum=999999999
	// +optional
	VMID int32 `json:"vmid,omitempty"`
	// Archive is for a container, such as local:vztmpl/debian-13.tar.zst. Its storage is among the tenant's archiveStorages.
	// +optional
	Archive Archive `json:"archive,omitempty"`
}

// InstanceDisk is a data disk of each replica.
// +kubebuilder:validation:XValidation:rule="has(self.storage) == has(oldSelf.storage) && (!has(self.storage) || self.storage == oldSelf.storage)",message="a disk stays on its storage",fieldPath=".storage"
type InstanceDisk struct {
	// Name is how a later instance finds the disk. A VM has it as /dev/disk/by-id/virtio-NAME.
	// +kubebuilder:validation:MaxLength=20
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`
	Name string `json:"name"`
	// SizeGiB is the least size. A larger disk is not shrunk.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65536
	SizeGiB int32 `json:"sizeGiB"`
	// MountPath is where the guest has the disk's file system.
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a disk stays at its mountPath"
	MountPath MountPath `json:"mountPath"`
	// Storage defaults to the root disk's. A disk that was kept stays where it is.
	// +optional
	Storage StorageID `json:"storage,omitempty"`
	// Keep lets the disk outlive its replica.
	// +optional
	Keep bool `json:"keep,omitempty"`
}

// InstanceNetwork is a network of the grant, or a subnet of a VPC in this namespace.
// +kubebuilder:validation:XValidation:rule="has(self.name) != has(self.vpc) && has(self.vpc) == has(self.subnet)",message="set either name, or vpc and subnet"
type InstanceNetwork struct {
	// Name names a network that the operator has granted.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`
	// +optional
	Name string `json:"name,omitempty"`
	// VPC names a VirtualPrivateCloud.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`
	// +optional
	VPC string `json:"vpc,omitempty"`
	// Subnet names one of the VPC's.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`
	// +optional
	Subnet string `json:"subnet,omitempty"`
}

// InstancePort is a port that the replicas listen on.
type InstancePort struct {
	// Name is that of the port's SRV record.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`
	Name string `json:"name"`
	// Port is its number.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=65535
	Port int32 `json:"port"`
	// Protocol is TCP or UDP.
	// +kubebuilder:default=TCP
	// +kubebuilder:validation:Enum=TCP;UDP
	// +optional
	Protocol string `json:"protocol,omitempty"`
}

// ProxmoxInstanceStatus says where the replicas are.
type ProxmoxInstanceStatus struct {
	Observed `json:",inline"`
	// Service names the headless Service, in this namespace, that resolves to the replicas that run.
	// +optional
	Service string `json:"service,omitempty"`
	// ReadyReplicas counts those that run.
	// +optional
	ReadyReplicas int32 `json:"readyReplicas,omitempty"`
	// Guests has an entry for each replica.
	// +optional
	Guests []InstanceGuest `json:"guests,omitempty"`
}

// InstanceGuest is one replica.
type InstanceGuest struct {
	// Name is the replica's name within the Service.
	Name string `json:"name"`
	// Host is the Proxmox host that it is on.
	// +optional
	Host string `json:"host,omitempty"`
	// VMID is its id in Proxmox.
	// +optional
	VMID int32 `json:"vmid,omitempty"`
	// Addresses are in the order of the networks.
	// +optional
	Addresses []string `json:"addresses,omitempty"`
	// Ready says that the guest runs. Nothing in it is checked.
	Ready bool `json:"ready"`
}

// ProxmoxInstance is a service in VMs or containers of its own, outside any cluster.
// +kubebuilder:resource:categories=moorage,shortName=pxinstance
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z0-9]([a-z0-9-]{0,38}[a-z0-9])?$')",message="an instance's name has at most 40 lower-case letters, digits and dashes, because host names are made of it"
// +kubebuilder:metadata:labels="clusterctl.cluster.x-k8s.io="
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Runtime",type=string,JSONPath=`.spec.runtime`
// +kubebuilder:printcolumn:name="Running",type=integer,JSONPath=`.status.readyReplicas`
// +kubebuilder:printcolumn:name="Service",type=string,JSONPath=`.status.service`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ProxmoxInstance struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ProxmoxInstanceSpec `json:"spec"`
	// +optional
	Status ProxmoxInstanceStatus `json:"status,omitzero"`
}

// GetConditions returns the conditions in status.
func (o *ProxmoxInstance) GetConditions() []metav1.Condition { return o.Status.Conditions }

// SetConditions replaces the conditions in status.
func (o *ProxmoxInstance) SetConditions(c []metav1.Condition) { o.Status.Conditions = c }

// ProxmoxInstanceList is a list of ProxmoxInstance.
// +kubebuilder:object:root=true
type ProxmoxInstanceList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ProxmoxInstance `json:"items"`
}

package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"moorage.dev/moorage/api/v1alpha1"
)

// KubernetesNodesSpec describes a pool of identical workers.
// +kubebuilder:validation:XValidation:rule=`self.?storageClass.orValue("") == "" || oldSelf.?storageClass.orValue("") == "" || self.storageClass == oldSelf.storageClass`,message="storageClass cannot change",fieldPath=".storageClass"
// +kubebuilder:validation:XValidation:rule=`self.?version.orValue("") == "" || !self.?talos.?version.orValue("").startsWith("v1.") || int(self.version.split(".")[1]) <= int(self.talos.version.split(".")[1]) + 23`,message="this version is too new for talos.version: Talos 1.11 runs Kubernetes up to v1.34, 1.12 up to v1.35, and so on",fieldPath=".version"
// +kubebuilder:validation:XValidation:rule="!has(self.maxReplicas) || self.minReplicas <= self.maxReplicas",message="must not be above maxReplicas: raise that too, or remove it",fieldPath=".minReplicas"
// +kubebuilder:validation:XValidation:rule="!has(self.proxmox) || !has(self.proxmox.templateTags) || self.proxmox.templateTags.size() == 0 || !has(self.osImage) || !(has(self.osImage.builtin) || has(self.osImage.factory))",message="osImage and proxmox.templateTags both select the image: remove one of the two",fieldPath=".osImage"
// +kubebuilder:validation:XValidation:rule=`self.?talos.?version.orValue("") == "" || !has(self.proxmox) || !has(self.proxmox.templateTags) || self.proxmox.templateTags.all(t, !t.matches("^talos-v[0-9]") || t.substring(6) == self.talos.version)`,message="a talos-vX.Y.Z tag must agree with talos.version: change one of the two",fieldPath=".proxmox.templateTags"
// +kubebuilder:validation:XValidation:rule=`self.?substrate.orValue("") != "proxmox" || !self.?logSerialConsole.orValue(false)`,message="logSerialConsole works only on the kubevirt substrate: remove it",fieldPath=".logSerialConsole"
// +kubebuilder:validation:XValidation:rule=`self.?substrate.orValue("") != "proxmox" || self.?podCpuLimit.orValue("") == ""`,message="podCpuLimit works only on the kubevirt substrate: remove it",fieldPath=".podCpuLimit"
// +kubebuilder:validation:XValidation:rule=`self.?substrate.orValue("") != "proxmox" || self.?podCpuRequest.orValue("") == ""`,message="podCpuRequest works only on the kubevirt substrate: remove it",fieldPath=".podCpuRequest"
// +kubebuilder:validation:XValidation:rule=`self.?resources.?memory.orValue("") == "" || (has(self.kubelet) && has(self.kubelet.systemReservedMemory) && self.kubelet.systemReservedMemory != "" ? quantity(self.kubelet.systemReservedMemory) : quantity("256Mi")).add(has(self.kubelet) && has(self.kubelet.kubeReservedMemory) && self.kubelet.kubeReservedMemory != "" ? quantity(self.kubelet.kubeReservedMemory) : quantity("256Mi")).isLessThan(type(self.resources.memory) == int ? quantity("0").add(int(self.resources.memory)) : quantity(self.resources.memory))`,message="the kubelet's reservations (256Mi each, at least, unless set) use up this memory: raise it, or lower kubelet.systemReservedMemory and kubeReservedMemory",fieldPath=".resources.memory"
// +kubebuilder:validation:XValidation:rule=`self.?resources.?cpu.orValue("") == "" || (has(self.kubelet) && has(self.kubelet.systemReservedCpu) && self.kubelet.systemReservedCpu != "" ? quantity(self.kubelet.systemReservedCpu) : quantity("50m")).add(has(self.kubelet) && has(self.kubelet.kubeReservedCpu) && self.kubelet.kubeReservedCpu != "" ? quantity(self.kubelet.kubeReservedCpu) : quantity("50m")).isLessThan(type(self.resources.cpu) == int ? quantity("0").add(int(self.resources.cpu)) : quantity(self.resources.cpu))`,message="the kubelet's reservations (50m each, at least, unless set) use up this CPU: raise it, or lower kubelet.systemReservedCpu and kubeReservedCpu",fieldPath=".resources.cpu"
type KubernetesNodesSpec struct {
	// Cluster names the Kubernetes in this namespace that the workers join.
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cluster cannot change: make another pool"
	Cluster string `json:"cluster"`
	// Substrate must be the cluster's, and defaults to it.
	Substrate Substrate `json:"substrate,omitempty"`
	// Version is the kubelets'. It follows the cluster's unless set, and must not be ahead of it.
	Version Version `json:"version,omitempty"`

	// MinReplicas is how many machines run, unless an autoscaler asks for more.
	// +kubebuilder:default=0
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	MinReplicas int32 `json:"minReplicas"`
	// MaxReplicas is the most that an autoscaler may ask for. It defaults to 10, or to minReplicas if that is more.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100000
	MaxReplicas *int32 `json:"maxReplicas,omitempty"`
	// MaxUnavailable is how many nodes a rolling replacement may take away before their successors are Ready.
	// It defaults to 0, and to 1 with gpus or while the quota has no room for an extra machine.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	MaxUnavailable *int32 `json:"maxUnavailable,omitempty"`

	// InstanceType sizes the machines, unless resources does.
	// +kubebuilder:default=u1.medium
	// +kubebuilder:validation:MaxLength=63
	InstanceType string `json:"instanceType,omitempty"`
	// Resources sizes the machines. CPU rounds up to cores, and memory to MiB.
	// +kubebuilder:validation:XValidation:rule=`(self.?cpu.orValue("") == "") == (self.?memory.orValue("") == "")`,message="cpu and memory go together: set both, or neither to use instanceType"
	Resources Resources `json:"resources,omitzero"`
	// DiskSize is the least size of the boot disk.
	// +kubebuilder:default="20Gi"
	DiskSize Quantity    `json:"diskSize,omitzero"`
	OSImage  OSImage     `json:"osImage,omitzero"`
	Proxmox  PoolProxmox `json:"proxmox,omitzero"`

	// GPUs are passed to each machine. On Proxmox, the part of a name after its last slash is a mapping of the grant.
	// +kubebuilder:validation:MaxItems=32
	GPUs []Reference `json:"gpus,omitempty"`

	Node   `json:",inline"`
	Health `json:",inline"`

	// StorageClass holds the boot disks on kubevirt. It defaults to the cluster's.
	StorageClass Name `json:"storageClass,omitempty"`
	// WorkerClassName is not honoured.
	WorkerClassName Name `json:"workerClassName,omitempty"`
	// SSHKeys are not honoured.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=16384
	SSHKeys []string `json:"sshKeys,omitempty"`
	// Images are not honoured.
	Images PoolImages `json:"images,omitzero"`

	KubeVirt `json:",inline"`
}

// KubeVirt holds the fields that have a meaning only on the kubevirt substrate.
type KubeVirt struct {
	PodCPULimit      Quantity `json:"podCpuLimit,omitzero"`
	PodCPURequest    Quantity `json:"podCpuRequest,omitzero"`
	LogSerialConsole bool     `json:"logSerialConsole,omitempty"`
	// Network is not honoured: set proxmox.network.
	Network Reference `json:"network,omitzero"`
	// RouteTable is not honoured.
	RouteTable Name `json:"routeTable,omitempty"`
}

// Timeout is a positive whole number of seconds, minutes or hours.
// +kubebuilder:validation:MaxLength=6
// +kubebuilder:validation:XValidation:rule="self.matches('^([1-9][0-9]{0,4}[smh])?$')",message="must be a positive whole number with s, m or h, such as 5m"
type Timeout = string

// Health says when a machine is replaced.
type Health struct {
	// MaxUnhealthy stops replacements while more machines than this are unhealthy.
	// +kubebuilder:default="50%"
	// +kubebuilder:validation:MaxLength=6
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]{1,6}|(100|[0-9]{1,2})%)?$')",message="must be a count such as 1, or a percentage such as 50%"
	MaxUnhealthy string `json:"maxUnhealthy,omitempty"`
	// NodeStartupTimeout is how long a machine may go without a node. 0s means forever.
	// +kubebuilder:default="20m"
	// +kubebuilder:validation:MaxLength=18
	// +kubebuilder:validation:XValidation:rule=`self in ["", "0"] || (self.matches("^([0-9]{1,5}[smh]){1,3}$") && (duration(self) == duration("0s") || duration(self) >= duration("30s")))`,message="must be at least 30s, such as 20m, or 0s to wait forever"
	NodeStartupTimeout string `json:"nodeStartupTimeout,omitempty"`
	// ReadyUnknownTimeout is how long a node may be silent.
	// +kubebuilder:default="5m"
	ReadyUnknownTimeout Timeout `json:"readyUnknownTimeout,omitempty"`
	// ReadyFalseTimeout is how long a node may report that it is not Ready.
	// +kubebuilder:default="10m"
	ReadyFalseTimeout Timeout `json:"readyFalseTimeout,omitempty"`
	// MaxNodeProvisionTime is how long the autoscaler waits for a node. It defaults to 30m.
	MaxNodeProvisionTime Timeout `json:"maxNodeProvisionTime,omitempty"`
}

// OSImage selects among the tenant's images. An empty member counts as set.
// +kubebuilder:validation:XValidation:rule="!(has(self.builtin) && has(self.factory))",message="set builtin or factory, not both"
type OSImage struct {
	Builtin *TalosImage   `json:"builtin,omitempty"`
	Factory *FactoryImage `json:"factory,omitempty"`
}

// TalosImage identifies a build of Talos. What it leaves out comes from talos.
type TalosImage struct {
	SchematicID SchematicID  `json:"schematicID,omitempty"`
	Version     TalosVersion `json:"version,omitempty"`
}

// FactoryImage is a build of Talos from an Image Factory.
type FactoryImage struct {
	TalosImage `json:",inline"`
	// ImageFactoryURL is not honoured.
	ImageFactoryURL URL `json:"imageFactoryURL,omitempty"`
}

// PoolImages replace the container images of Cozystack's own jobs.
type PoolImages struct {
	Kubectl URL `json:"kubectl,omitempty"`
}

// PoolProxmox places a pool's machines. The cluster, then the tenant's grant, supply what is left out.
type PoolProxmox struct {
	// TemplateTags must all be among the tags of exactly one of the tenant's images.
	// +kubebuilder:validation:MaxItems=32
	TemplateTags []v1alpha1.Tag `json:"templateTags,omitempty"`
	// Full copies the template's disk. Without it the clone is linked wherever the storage allows.
	Full bool `json:"full,omitempty"`
	// Storage is one of the grant's.
	// +kubebuilder:validation:MaxLength=100
	// +kubebuilder:validation:Pattern=`^([a-zA-Z][a-zA-Z0-9_.-]*[a-zA-Z0-9])?$`
	Storage string `json:"storage,omitempty"`
	// Pool must be the grant's Proxmox pool.
	Pool Name `json:"pool,omitempty"`
	// +kubebuilder:validation:MaxItems=8
	DNSServers []v1alpha1.IP `json:"dnsServers,omitempty"`
	Network    PoolNetwork   `json:"network,omitzero"`
	// AdditionalNetworks are NICs on private subnets. They follow the first in the order of their names' numbers.
	// +kubebuilder:validation:MaxItems=31
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a.name == b.name))",message="each NIC needs a name of its own"
	AdditionalNetworks []AdditionalNetwork `json:"additionalNetworks,omitempty"`
}

// MTU is a NIC's largest packet. 0 means the network's.
// +kubebuilder:validation:XValidation:rule="self == 0 || (self >= 576 && self <= 65520)",message="must be from 576 to 65520, or 0 for the network's"
type MTU = int32

// PoolNetwork picks the network of the machines' first NIC.
// +kubebuilder:validation:XValidation:rule=`self.?bridge.orValue("") == "" || (self.?name.orValue("") == "" && self.?vpc.orValue("") == "")`,message="must not be set beside name or vpc and subnet, whose bridge the platform chooses: remove it",fieldPath=".bridge"
// +kubebuilder:validation:XValidation:rule=`self.?vlan.orValue(0) == 0 || (self.?name.orValue("") == "" && self.?vpc.orValue("") == "")`,message="must not be set beside name or vpc and subnet, whose VLAN the platform chooses: remove it",fieldPath=".vlan"
type PoolNetwork struct {
	Network `json:",inline"`
	// Bridge and vlan must be those of a network of the grant.
	// +kubebuilder:validation:MaxLength=15
	Bridge string `json:"bridge,omitempty"`
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=4094
	VLAN int32 `json:"vlan,omitempty"`
	MTU  MTU   `json:"mtu,omitempty"`
}

// AdditionalNetwork is one more NIC, on a private subnet.
type AdditionalNetwork struct {
	// +required
	// +kubebuilder:validation:MaxLength=5
	// +kubebuilder:validation:XValidation:rule="self.matches('^net([1-9]|[12][0-9]|3[01])$')",message="must be one of net1 to net31"
	Name string `json:"name"`
	// +required
	// +kubebuilder:validation:MinLength=1
	VPC Name `json:"vpc"`
	// +required
	// +kubebuilder:validation:MinLength=1
	Subnet Name `json:"subnet"`
	MTU    MTU  `json:"mtu,omitempty"`
}

// NodesStatus is how a pool is doing.
type NodesStatus struct {
	Status `json:",inline"`
	// ObservedClusterGeneration is the generation of the Kubernetes that this status takes into account.
	ObservedClusterGeneration int64 `json:"observedClusterGeneration,omitempty"`
}

// KubernetesNodes is a pool of workers of one Kubernetes. Its name is CLUSTER-POOL.
// +kubebuilder:resource:path=kubernetesnodeses,singular=kubernetesnodes,categories=moorage
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z]([a-z0-9-]{0,34}[a-z0-9])?$')",message="metadata.name must be at most 36 lower-case letters, digits and dashes, starting with a letter"
// +kubebuilder:validation:XValidation:rule="self.metadata.name.startsWith(self.spec.cluster + '-')",message="metadata.name must be the cluster's name, a dash and the pool's, such as shop-md0 for the cluster shop",fieldPath=".spec.cluster"
// +kubebuilder:validation:XValidation:rule=`(self.spec.?substrate.orValue("") == "kubevirt" || self.spec.?substrate.orValue("") == "" && oldSelf.?status.?substrate.orValue("") == "kubevirt") == (oldSelf.spec.?substrate.orValue("") == "kubevirt" || oldSelf.spec.?substrate.orValue("") == "" && oldSelf.?status.?substrate.orValue("") == "kubevirt")`,message="substrate cannot change: make another pool",fieldPath=".spec.substrate"
// +kubebuilder:metadata:labels={"clusterctl.cluster.x-k8s.io=","clusterctl.cluster.x-k8s.io/move-hierarchy="}
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Machines",type=integer,JSONPath=`.status.replicas`
// +kubebuilder:printcolumn:name="Ready Nodes",type=integer,JSONPath=`.status.readyReplicas`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.version`
type KubernetesNodes struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// AppVersion is the version of Cozystack's chart. It has no meaning here.
	AppVersion Name `json:"appVersion,omitempty"`
	// +required
	Spec   KubernetesNodesSpec `json:"spec"`
	Status NodesStatus         `json:"status,omitzero"`
}

// GetConditions returns the conditions in status.
func (o *KubernetesNodes) GetConditions() []metav1.Condition { return o.Status.Conditions }

// SetConditions replaces the conditions in status.
func (o *KubernetesNodes) SetConditions(c []metav1.Condition) { o.Status.Conditions = c }

// KubernetesNodesList is a list of KubernetesNodes.
// +kubebuilder:object:root=true
type KubernetesNodesList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []KubernetesNodes `json:"items"`
}

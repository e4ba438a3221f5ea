package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
)

// ControlPlaneHostPlaceholder is replaced, wherever it occurs in a machine's bootstrap data, by the host of the
// Cluster's endpoint. That is how kube-vip or Talos learns of an address that comes from a pool.
const ControlPlaneHostPlaceholder = "MOORAGE_CONTROL_PLANE_HOST"

// ProxmoxClusterSpec holds what a cluster's machines have in common. The site comes from the namespace's ProxmoxTenant.
type ProxmoxClusterSpec struct {
	// ControlPlaneEndpoint may stay empty when the control-plane provider publishes its own.
	// +optional
	ControlPlaneEndpoint clusterv1.APIEndpoint `json:"controlPlaneEndpoint,omitzero"`
	// ControlPlaneEndpointFrom reserves the endpoint's host in a pool. Moorage saves the address in controlPlaneEndpoint,
	// whose port defaults to 6443, and frees it after the cluster's last machine.
	// +optional
	ControlPlaneEndpointFrom *EndpointSource `json:"controlPlaneEndpointFrom,omitempty"`
	// Hosts narrows the tenant's hosts for this cluster.
	// +kubebuilder:validation:MaxItems=128
	// +optional
	Hosts []HostName `json:"hosts,omitempty"`
	// +optional
	FailureDomains FailureDomains `json:"failureDomains,omitzero"`
	// DNSServers serve machines that name none. They default to those of the machine's first network.
	// +kubebuilder:validation:MaxItems=8
	// +optional
	DNSServers []IP `json:"dnsServers,omitempty"`
	// StorageClasses are kept in the cluster. They default to one for each of the tenant's storages, named after it.
	// +kubebuilder:validation:MaxItems=32
	// +optional
	StorageClasses []StorageClass `json:"storageClasses,omitempty"`
	// DefaultStorageClass names the one of them for claims that name none. It defaults to the first.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	DefaultStorageClass string `json:"defaultStorageClass,omitempty"`
	// DisableVolumes removes the classes and refuses new volumes. Those that exist go on working.
	// +optional
	DisableVolumes bool `json:"disableVolumes,omitempty"`
}

// EndpointSource says where an endpoint's address comes from. Empty means the pool of the tenant's first network.
type EndpointSource struct {
	// Network names one of the tenant's networks. It defaults to the first.
	// +kubebuilder:validation:MaxLength=63
	// +optional
	Network string `json:"network,omitempty"`
	// AddressPoolRef names the pool, of any IPAM provider. It defaults to the network's own.
	// The address must lie among the network's.
	// +optional
	AddressPoolRef ipamv1.IPPoolReference `json:"addressPoolRef,omitzero"`
}

// VolumesReadyCondition says whether a cluster has Moorage's node plugin and classes. Nothing else waits for it.
const VolumesReadyCondition = "VolumesReady"

// StorageClass offers one of the tenant's storages inside a cluster.
type StorageClass struct {
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$`
	Name    string    `json:"name"`
	Storage StorageID `json:"storage"`
	// FSType defaults to ext4.
	// +kubebuilder:validation:Enum=ext4;xfs
	// +optional
	FSType string `json:"fsType,omitempty"`
	// ReclaimPolicy defaults to Delete.
	// +kubebuilder:validation:Enum=Delete;Retain
	// +optional
	ReclaimPolicy corev1.PersistentVolumeReclaimPolicy `json:"reclaimPolicy,omitempty"`
	// VolumeBindingMode defaults to WaitForFirstConsumer, which makes the disk on its first pod's host.
	// +kubebuilder:validation:Enum=WaitForFirstConsumer;Immediate
	// +optional
	VolumeBindingMode storagev1.VolumeBindingMode `json:"volumeBindingMode,omitempty"`
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=256
	// +optional
	MountOptions []string `json:"mountOptions,omitempty"`
	// Parameters set the disk's options.
	// +kubebuilder:validation:MaxProperties=7
	// +kubebuilder:validation:XValidation:rule="self.all(k, k in ['cache', 'discard', 'ssd', 'readIOPS', 'writeIOPS', 'readMBps', 'writeMBps'])",message="the parameters are cache, discard, ssd, readIOPS, writeIOPS, readMBps and writeMBps"
	// +optional
	Parameters map[string]string `json:"parameters,omitempty"`
}

// ProxmoxClusterStatus follows Cluster API's contract.
type ProxmoxClusterStatus struct {
	Observed `json:",inline"`
	// +optional
	Initialization Initialization `json:"initialization,omitzero"`
	// FailureDomains stay listed while their hosts are down, but then take no new control-plane machine.
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=100
	// +optional
	FailureDomains []clusterv1.FailureDomain `json:"failureDomains,omitempty"`
}

// ProxmoxCluster is Cluster API's infrastructure cluster.
// +kubebuilder:resource:categories={moorage,cluster-api},shortName=pxcluster
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.spec.controlPlaneEndpointFrom) || !oldSelf.spec.?controlPlaneEndpoint.host.hasValue() || self.spec.?controlPlaneEndpoint.host == oldSelf.spec.?controlPlaneEndpoint.host",message="an endpoint's host that is reserved in a pool cannot change or be removed: it is in the cluster's certificates",fieldPath=".spec.controlPlaneEndpoint"
// +kubebuilder:metadata:labels={"clusterctl.cluster.x-k8s.io=","cluster.x-k8s.io/provider=infrastructure-moorage","cluster.x-k8s.io/v1beta2=v1alpha1"}
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Endpoint",type=string,JSONPath=`.spec.controlPlaneEndpoint.host`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ProxmoxCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:default={}
	// +optional
	Spec ProxmoxClusterSpec `json:"spec"`
	// +optional
	Status ProxmoxClusterStatus `json:"status,omitzero"`
}

// GetConditions returns the conditions in status.
func (o *ProxmoxCluster) GetConditions() []metav1.Condition { return o.Status.Conditions }

// SetConditions replaces the conditions in status.
func (o *ProxmoxCluster) SetConditions(c []metav1.Condition) { o.Status.Conditions = c }

// ProxmoxClusterList is a list of ProxmoxCluster.
// +kubebuilder:object:root=true
type ProxmoxClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ProxmoxCluster `json:"items"`
}

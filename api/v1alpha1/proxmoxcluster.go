package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// ProxmoxClusterSpec holds what a cluster's machines have in common. The site comes from the namespace's ProxmoxTenant.
type ProxmoxClusterSpec struct {
	// ControlPlaneEndpoint may stay empty when the control-plane provider publishes its own.
	// +optional
	ControlPlaneEndpoint clusterv1.APIEndpoint `json:"controlPlaneEndpoint,omitzero"`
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
}

// ProxmoxCluster is Cluster API's infrastructure cluster.
// +kubebuilder:resource:categories={moorage,cluster-api},shortName=pxcluster
// +kubebuilder:metadata:labels={"clusterctl.cluster.x-k8s.io=","cluster.x-k8s.io/provider=infrastructure-moorage","cluster.x-k8s.io/v1beta2=v1alpha1"}
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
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

package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"moorage.dev/moorage/api/v1alpha1"
)

// KubernetesSpec describes a cluster without its workers, which are KubernetesNodes.
// +kubebuilder:validation:XValidation:rule=`self.?storageClass.orValue("") == "" || oldSelf.?storageClass.orValue("") == "" || self.storageClass == oldSelf.storageClass`,message="storageClass cannot change",fieldPath=".storageClass"
// +kubebuilder:validation:XValidation:rule=`self.?version.orValue("") == "" || !self.?talos.?version.orValue("").startsWith("v1.") || int(self.version.split(".")[1]) <= int(self.talos.version.split(".")[1]) + 23`,message="this version is too new for talos.version: Talos 1.11 runs Kubernetes up to v1.34, 1.12 up to v1.35, and so on",fieldPath=".version"
// +kubebuilder:validation:XValidation:rule=`self.?oidc.?mode.orValue("") in ["", "None"] || !has(self.controlPlane) || !has(self.controlPlane.apiServer) || !has(self.controlPlane.apiServer.extraArgs) || !self.controlPlane.apiServer.extraArgs.exists(a, a.startsWith("--oidc-") || a.startsWith("--authentication-config"))`,message="--oidc-* and --authentication-config conflict with oidc.mode: remove them, or set the mode to None",fieldPath=".controlPlane.apiServer.extraArgs"
// +kubebuilder:validation:XValidation:rule=`self.?oidc.?mode.orValue("") in ["", "None"] || !has(self.controlPlane) || !has(self.controlPlane.apiServer) || !has(self.controlPlane.apiServer.extraVolumes) || !self.controlPlane.apiServer.extraVolumes.exists(v, v.name == "authentication-config")`,message="the name authentication-config is reserved while oidc.mode is on: choose another",fieldPath=".controlPlane.apiServer.extraVolumes"
type KubernetesSpec struct {
	// Version is the control plane's. Left out, Moorage writes its default here, so that upgrading Moorage moves nothing.
	Version Version `json:"version,omitempty"`
	// Substrate cannot change. Left out, Moorage writes kubevirt here where that is offered, and else proxmox.
	Substrate    Substrate      `json:"substrate,omitempty"`
	Proxmox      ClusterProxmox `json:"proxmox,omitzero"`
	ControlPlane ControlPlane   `json:"controlPlane,omitzero"`
	Talos        Talos          `json:"talos,omitzero"`
	// StorageClass names the cluster's default class. It defaults to the first of proxmox.csi.storageClasses.
	// On kubevirt it is the class of the boot disks.
	StorageClass Name `json:"storageClass,omitempty"`
	// Host is a public name or address for the API server, in its certificate and its admin kubeconfig.
	// Workers do not use it.
	Host   Name   `json:"host,omitempty"`
	Addons Addons `json:"addons,omitzero"`
	// OIDC needs v1.34 or later.
	OIDC OIDC `json:"oidc,omitzero"`
	// Images are not honoured.
	Images ClusterImages `json:"images,omitzero"`
	// NodeGroups has no effect: pools are KubernetesNodes.
	NodeGroups *runtime.RawExtension `json:"nodeGroups,omitempty"`
	// NodeHealthCheck has no effect: each KubernetesNodes has its own health fields.
	NodeHealthCheck *runtime.RawExtension `json:"nodeHealthCheck,omitempty"`
	// MaxNodeProvisionTime has no effect.
	// +kubebuilder:validation:MaxLength=32
	MaxNodeProvisionTime string `json:"maxNodeProvisionTime,omitempty"`
}

// ClusterProxmox holds what a cluster's pools have in common. The tenant's grant supplies what is left out.
// +kubebuilder:validation:XValidation:rule=`!has(self.ipv4Config) || !has(self.ipv4Config.addresses) || self.ipv4Config.addresses.size() == 0 || (self.?network.?name.orValue("") == "" && self.?network.?vpc.orValue("") == "")`,message="must not be set beside proxmox.network, which brings its own addresses: remove one of the two",fieldPath=".ipv4Config.addresses"
type ClusterProxmox struct {
	// AllowedNodes narrows the hosts of the grant.
	// +kubebuilder:validation:MaxItems=128
	AllowedNodes []v1alpha1.HostName `json:"allowedNodes,omitempty"`
	// DNSServers default to the network's.
	// +kubebuilder:validation:MaxItems=8
	DNSServers []v1alpha1.IP `json:"dnsServers,omitempty"`
	IPv4Config IPv4Config    `json:"ipv4Config,omitzero"`
	// Network serves the pools that name none.
	Network Network `json:"network,omitzero"`
	// Insecure is not honoured.
	Insecure bool `json:"insecure,omitempty"`
	CCM      CCM  `json:"ccm,omitzero"`
	CSI      CSI  `json:"csi,omitzero"`
}

// IPv4Config sets aside part of a granted network's addresses for one cluster.
type IPv4Config struct {
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:XValidation:rule="self.all(a, !a.contains(':'))",message="must be IPv4"
	Addresses []v1alpha1.AddressRange `json:"addresses,omitempty"`
	// Gateway must be the network's, and defaults to it.
	// +kubebuilder:validation:MaxLength=15
	// +kubebuilder:validation:XValidation:rule=`self == "" || (isIP(self) && ip(self).family() == 4)`,message="must be an IPv4 address, such as 192.0.2.1"
	Gateway string `json:"gateway,omitempty"`
	// Prefix must be the network's, and defaults to it.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=32
	Prefix int32 `json:"prefix,omitempty"`
}

// Network names a network of the tenant's grant, or a private subnet.
// +kubebuilder:validation:XValidation:rule=`(self.?vpc.orValue("") == "") == (self.?subnet.orValue("") == "")`,message="vpc and subnet go together: set both or neither",fieldPath=".subnet"
// +kubebuilder:validation:XValidation:rule=`self.?name.orValue("") == "" || self.?vpc.orValue("") == ""`,message="must not be set beside vpc and subnet: remove one or the other",fieldPath=".name"
type Network struct {
	// Name names a network of the grant.
	Name Name `json:"name,omitempty"`
	// VPC names a VirtualPrivateCloud.
	VPC Name `json:"vpc,omitempty"`
	// Subnet names one of the VPC's subnets.
	Subnet Name `json:"subnet,omitempty"`
}

// CCM configures the cloud controller.
type CCM struct {
	// CredentialsSecretName is not needed: Moorage holds the tenant's token.
	CredentialsSecretName Name `json:"credentialsSecretName,omitempty"`
}

// CSI configures persistent volumes.
type CSI struct {
	// Enabled defaults to true. False removes the classes and refuses new volumes.
	Enabled *bool `json:"enabled,omitempty"`
	// CredentialsSecretName is not needed: Moorage holds the tenant's token.
	CredentialsSecretName Name `json:"credentialsSecretName,omitempty"`
	// StorageClasses default to one for each granted storage, named after it.
	// +kubebuilder:validation:MaxItems=32
	StorageClasses []StorageClass `json:"storageClasses,omitempty"`
}

// StorageClass offers a Proxmox storage inside the cluster.
type StorageClass struct {
	// +required
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$`
	Name Name `json:"name"`
	// +required
	Storage v1alpha1.StorageID `json:"storage"`
	// +kubebuilder:validation:Enum="";ext4;xfs
	FSType string `json:"fstype,omitempty"`
	SSD    *bool  `json:"ssd,omitempty"`
	// +kubebuilder:validation:Enum="";Delete;Retain
	ReclaimPolicy string `json:"reclaimPolicy,omitempty"`
}

// ClusterImages replace the container images of Cozystack's own jobs and sidecars.
type ClusterImages struct {
	WaitForKubeconfig URL `json:"waitForKubeconfig,omitempty"`
	Kubectl           URL `json:"kubectl,omitempty"`
	TalosCSRSigner    URL `json:"talosCsrSigner,omitempty"`
}

// Kubernetes is a tenant's cluster.
// +kubebuilder:resource:path=kuberneteses,singular=kubernetes,categories=moorage
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z]([a-z0-9-]{0,30}[a-z0-9])?$')",message="metadata.name must be at most 32 lower-case letters, digits and dashes, starting with a letter"
// +kubebuilder:validation:XValidation:rule=`(self.spec.?substrate.orValue("") == "kubevirt" || self.spec.?substrate.orValue("") == "" && oldSelf.?status.?substrate.orValue("") == "kubevirt") == (oldSelf.spec.?substrate.orValue("") == "kubevirt" || oldSelf.spec.?substrate.orValue("") == "" && oldSelf.?status.?substrate.orValue("") == "kubevirt")`,message="substrate cannot change: make another cluster",fieldPath=".spec.substrate"
// +kubebuilder:metadata:labels={"clusterctl.cluster.x-k8s.io=","clusterctl.cluster.x-k8s.io/move-hierarchy="}
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Machines",type=integer,JSONPath=`.status.replicas`
// +kubebuilder:printcolumn:name="Ready Nodes",type=integer,JSONPath=`.status.readyReplicas`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.version`
type Kubernetes struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// AppVersion is the version of Cozystack's chart. It has no meaning here.
	AppVersion Name `json:"appVersion,omitempty"`
	// +kubebuilder:default={}
	Spec   KubernetesSpec `json:"spec"`
	Status Status         `json:"status,omitzero"`
}

// GetConditions returns the conditions in status.
func (o *Kubernetes) GetConditions() []metav1.Condition { return o.Status.Conditions }

// SetConditions replaces the conditions in status.
func (o *Kubernetes) SetConditions(c []metav1.Condition) { o.Status.Conditions = c }

// KubernetesList is a list of Kubernetes.
// +kubebuilder:object:root=true
type KubernetesList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Kubernetes `json:"items"`
}

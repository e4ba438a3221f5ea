package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// A LocalControlPlane keeps what Talos workers need in the Secret CLUSTER-talos, with these keys. None of them changes.
const (
	// TalosSecretSuffix follows the Cluster's name.
	TalosSecretSuffix = "-talos"
	// TalosCACertKey holds the Talos API's authority, as PEM.
	TalosCACertKey = "ca.crt"
	// TalosCAKeyKey holds that authority's key, as PEM.
	TalosCAKeyKey = "ca.key"
	// TalosTokenKey holds the token that workers show to the certificate service.
	TalosTokenKey = "token"
	// TalosClusterIDKey holds Talos's cluster id.
	TalosClusterIDKey = "clusterId"
	// TalosClusterSecretKey holds Talos's cluster secret.
	TalosClusterSecretKey = "clusterSecret"
	// TalosBootstrapTokenKey holds the kubelets' bootstrap token, as id.secret.
	TalosBootstrapTokenKey = "bootstrapToken"
)

// RegistryPort is where a LocalControlPlane's workers pull Moorage's image, from the host of spec.controlPlaneEndpoint.
// The certificate is signed by the cluster's own authority. Seeds hold this port, so it can never change.
const RegistryPort = 16999

// FlagsAcceptedCondition is false on a LocalControlPlane that runs without some of the flags or admission controllers
// in its spec. The message names them. It does not affect Ready.
const FlagsAcceptedCondition = "FlagsAccepted"

// TunnelInstalledCondition says whether a LocalControlPlane's cluster has the DaemonSet of agents through which its API
// server reaches the workers. It does not say that any agent runs.
const TunnelInstalledCondition = "TunnelInstalled"

// ConfinedCondition is false on a LocalControlPlane whose programs can reach all that Moorage's user can, because the
// kernel allows no namespaces. It does not affect Ready.
const ConfinedCondition = "Confined"

// LocalControlPlaneSpec describes a control plane that runs as processes beside Moorage.
// Its pod and service ranges are the Cluster's.
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.id) || (has(self.id) && self.id == oldSelf.id)",message="id cannot change or be removed: it names the data directory",fieldPath=".id"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.port) || (has(self.port) && self.port == oldSelf.port)",message="port cannot change or be removed: workers hold it",fieldPath=".port"
type LocalControlPlaneSpec struct {
	// Version is a Kubernetes version. With a minor alone, such as v1.34, status.version gives the patch release.
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:Pattern=`^v1\.[0-9]+(\.[0-9]+)?$`
	Version string `json:"version"`
	// Address is this machine's address as workers reach it. Without Host, the admin kubeconfigs use it too.
	Address IP `json:"address"`
	// Host is a public name or address for the API server, in its certificate and in the admin kubeconfigs.
	// Workers do not use it.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="size(self) == 0 || isIP(self) || self.matches('^[a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?([.][a-zA-Z0-9]([a-zA-Z0-9-]*[a-zA-Z0-9])?)*$')",message="must be a host name or an IP address, without a port"
	// +optional
	Host string `json:"host,omitempty"`
	// Image is Moorage's own, in a registry of the operator's. Left out, Moorage serves it.
	// +kubebuilder:validation:MaxLength=512
	// +optional
	Image string `json:"image,omitempty"`
	// +optional
	APIServer LocalAPIServer `json:"apiServer,omitzero"`
	// ID names the data directory. Moorage allocates it.
	// +kubebuilder:validation:MaxLength=36
	// +kubebuilder:validation:Pattern=`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`
	// +optional
	ID string `json:"id,omitempty"`
	// Port is the API server's. Moorage allocates it.
	// +kubebuilder:validation:Minimum=1024
	// +kubebuilder:validation:Maximum=65535
	// +optional
	Port int32 `json:"port,omitempty"`
	// TunnelPort is where the workers' agents dial the tunnel. Moorage allocates it.
	// +kubebuilder:validation:Minimum=1024
	// +kubebuilder:validation:Maximum=65535
	// +optional
	TunnelPort int32 `json:"tunnelPort,omitempty"`
	// ControlPlaneEndpoint is the cluster's own host name, which workers map to Address, and its port.
	// Moorage publishes it once the API server is ready and the Secrets exist.
	// +optional
	ControlPlaneEndpoint clusterv1.APIEndpoint `json:"controlPlaneEndpoint,omitzero"`
}

// LocalAPIServer tunes kube-apiserver.
type LocalAPIServer struct {
	// ExtraArgs are flags of the form --name=value. Only those that name no file or URL are allowed.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=4096
	// +optional
	ExtraArgs []string `json:"extraArgs,omitempty"`
	// AdmissionControllers are enabled besides the defaults and NodeRestriction.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:Pattern=`^[A-Za-z]{1,64}$`
	// +optional
	AdmissionControllers []string `json:"admissionControllers,omitempty"`
	// KubeletPreferredAddressTypes default to InternalIP, ExternalIP.
	// +kubebuilder:validation:MaxItems=5
	// +kubebuilder:validation:items:Enum=Hostname;InternalIP;ExternalIP;InternalDNS;ExternalDNS
	// +optional
	KubeletPreferredAddressTypes []string `json:"kubeletPreferredAddressTypes,omitempty"`
	// Authentication is an AuthenticationConfiguration with jwt alone, for v1.34 or later. The API server reaches its
	// issuers through the workers.
	// +kubebuilder:validation:MaxLength=262144
	// +optional
	Authentication string `json:"authentication,omitempty"`
}

// ControlPlaneInitialization is Cluster API's signal that the API server has answered once.
type ControlPlaneInitialization struct {
	// +optional
	ControlPlaneInitialized *bool `json:"controlPlaneInitialized,omitempty"`
}

// LocalControlPlaneStatus follows Cluster API's contract.
type LocalControlPlaneStatus struct {
	Observed `json:",inline"`
	// +optional
	Initialization ControlPlaneInitialization `json:"initialization,omitzero"`
	// Version is the exact release that runs.
	// +optional
	Version string `json:"version,omitempty"`
	// Image is Moorage's own, as this cluster's workers pull it.
	// +optional
	Image string `json:"image,omitempty"`
	// ExternalManagedControlPlane tells Cluster API that no Machine runs this control plane.
	// +optional
	ExternalManagedControlPlane *bool `json:"externalManagedControlPlane,omitempty"`
}

// LocalControlPlane is a cluster's etcd, API server, controller manager and scheduler, supervised by moorage up.
// +kubebuilder:resource:categories={moorage,cluster-api}
// +kubebuilder:metadata:labels={"clusterctl.cluster.x-k8s.io=","cluster.x-k8s.io/provider=infrastructure-moorage","cluster.x-k8s.io/v1beta2=v1alpha1"}
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.version`
// +kubebuilder:printcolumn:name="Port",type=integer,JSONPath=`.spec.port`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type LocalControlPlane struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec LocalControlPlaneSpec `json:"spec"`
	// +optional
	Status LocalControlPlaneStatus `json:"status,omitzero"`
}

// GetConditions returns the conditions in status.
func (o *LocalControlPlane) GetConditions() []metav1.Condition { return o.Status.Conditions }

// SetConditions replaces the conditions in status.
func (o *LocalControlPlane) SetConditions(c []metav1.Condition) { o.Status.Conditions = c }

// LocalControlPlaneList is a list of LocalControlPlane.
// +kubebuilder:object:root=true
type LocalControlPlaneList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []LocalControlPlane `json:"items"`
}

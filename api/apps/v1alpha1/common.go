package v1alpha1

import (
	"bytes"
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// HonouredCondition is false while spec sets fields that Moorage accepts but does not act on. Its message names them.
const HonouredCondition = "FieldsHonoured"

// AddonsReadyCondition is true once a cluster's add-ons are installed as asked. It does not affect Ready.
const AddonsReadyCondition = "AddonsReady"

// AccessReadyCondition is true once a cluster has what its workers and its OIDC users need to get in. Only a cluster
// with OIDC, or under Kamaji, has it.
const AccessReadyCondition = "AccessReady"

// AutoscalerReadyCondition is true while a cluster's autoscaler runs. It does not affect Ready.
const AutoscalerReadyCondition = "AutoscalerReady"

// Substrate is what a cluster's machines run on.
// +kubebuilder:validation:Enum="";kubevirt;proxmox
type Substrate string

// The substrates.
const (
	SubstrateKubeVirt Substrate = "kubevirt"
	SubstrateProxmox  Substrate = "proxmox"
)

// Version is a minor release of Kubernetes.
// +kubebuilder:validation:Enum="";v1.31;v1.32;v1.33;v1.34;v1.35
// +kubebuilder:validation:MaxLength=8
type Version = string

// Quantity is an amount such as 2, 1500m or 8Gi.
// +kubebuilder:validation:Type=""
// +kubebuilder:validation:XIntOrString
// +kubebuilder:validation:MaxLength=24
// +kubebuilder:validation:Pattern=`^([0-9]{1,15}(\.[0-9]{1,3})?([mkMGT]|[KMGT]i)?)?$`
// +kubebuilder:validation:XValidation:rule="type(self) == string || (self >= 0 && self < 1000000000000000)",message="must be a positive amount of at most 15 digits"
type Quantity struct {
	// Text is the amount as written, or empty. resource.Quantity takes no empty string, and not all that its schema allows.
	Text string `json:"-"`
}

// MarshalJSON writes a string.
func (q Quantity) MarshalJSON() ([]byte, error) { return json.Marshal(q.Text) }

// UnmarshalJSON takes a number as well as a string.
func (q *Quantity) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, &q.Text)
	}
	return json.Unmarshal(data, (*json.Number)(&q.Text))
}

// Name names another object.
// +kubebuilder:validation:MaxLength=253
type Name = string

// URL locates something outside the cluster.
// +kubebuilder:validation:MaxLength=2048
type URL = string

// TalosVersion is a release of Talos, such as v1.13.6.
// +kubebuilder:validation:MaxLength=32
// +kubebuilder:validation:Pattern=`^(v[0-9]{1,2}\.[0-9]{1,3}\.[0-9]{1,3}(-[a-z0-9.]+)?)?$`
type TalosVersion = string

// SchematicID identifies a set of Talos extensions at the Image Factory.
// +kubebuilder:validation:MaxLength=64
// +kubebuilder:validation:Pattern=`^([0-9a-f]{64})?$`
type SchematicID = string

// Resources is an amount of CPU and memory.
type Resources struct {
	CPU    Quantity `json:"cpu,omitzero"`
	Memory Quantity `json:"memory,omitzero"`
}

// Talos describes the workers' operating system. A pool takes from its cluster what it leaves out.
type Talos struct {
	// Version selects among the tenant's images.
	Version TalosVersion `json:"version,omitempty"`
	// SchematicID selects among the tenant's images.
	SchematicID SchematicID `json:"schematicID,omitempty"`
	// ImageFactoryURL is not honoured.
	ImageFactoryURL URL `json:"imageFactoryURL,omitempty"`
	// InstallerRepository is not honoured.
	InstallerRepository URL `json:"installerRepository,omitempty"`
	// RegistryMirrors are keyed by a registry's host, or * for all.
	// +kubebuilder:validation:MaxProperties=32
	// +kubebuilder:validation:XValidation:rule="self.all(host, host.matches('^([*]|[a-zA-Z0-9][a-zA-Z0-9.:-]{0,252})$'))",message="each key must be a registry's host, such as registry.example.com:5000, or *"
	RegistryMirrors map[string]RegistryMirror `json:"registryMirrors,omitempty"`
	// TimeServers are NTP servers, by name or address. Left out, Talos uses its own default.
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MaxLength=253
	// +kubebuilder:validation:items:Pattern=`^[a-zA-Z0-9:]([a-zA-Z0-9.:-]*[a-zA-Z0-9])?$`
	TimeServers []string `json:"timeServers,omitempty"`
}

// RegistryMirror says where a registry's images are pulled from.
type RegistryMirror struct {
	// Endpoints are tried in turn.
	// +required
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MaxLength=512
	// +kubebuilder:validation:items:Pattern=`^https?://[!-~]+$`
	Endpoints []string `json:"endpoints"`
	// SkipFallback keeps the registry itself from being tried last.
	SkipFallback bool `json:"skipFallback,omitempty"`
}

// Status is how a cluster or a pool is doing.
type Status struct {
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=32
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Substrate is the one in use.
	Substrate Substrate `json:"substrate,omitempty"`
	// Version is the exact release of Kubernetes.
	Version string `json:"version,omitempty"`
	// Replicas counts the machines that exist.
	// +kubebuilder:default=0
	Replicas int32 `json:"replicas"`
	// ReadyReplicas counts the machines whose nodes are Ready.
	// +kubebuilder:default=0
	ReadyReplicas int32 `json:"readyReplicas"`
}

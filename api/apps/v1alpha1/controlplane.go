package v1alpha1

import "k8s.io/apimachinery/pkg/runtime"

// ControlPlane tunes the hosted control plane.
// +kubebuilder:validation:XValidation:rule="!has(self.kubelet) || !has(self.kubelet.preferredAddressTypes) || self.kubelet.preferredAddressTypes.size() == 0 || !has(self.apiServer) || !has(self.apiServer.extraArgs) || !self.apiServer.extraArgs.exists(a, a.startsWith('--kubelet-preferred-address-types'))",message="--kubelet-preferred-address-types conflicts with kubelet.preferredAddressTypes: remove the flag",fieldPath=".apiServer.extraArgs"
type ControlPlane struct {
	// Replicas defaults to 2 under Kamaji, which runs at most 5. Under moorage up there is one.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	Replicas          *int32        `json:"replicas,omitempty"`
	APIServer         APIServer     `json:"apiServer,omitzero"`
	ControllerManager Component     `json:"controllerManager,omitzero"`
	Scheduler         Component     `json:"scheduler,omitzero"`
	Konnectivity      Konnectivity  `json:"konnectivity,omitzero"`
	Kubelet           KubeletAccess `json:"kubelet,omitzero"`
}

// Component sizes one part of the control plane.
type Component struct {
	// Resources win over the preset. Only Kamaji honours them.
	Resources Resources `json:"resources,omitzero"`
	// ResourcesPreset defaults to c1.medium for the API server, and else to t1.micro. Only Kamaji honours it.
	// +kubebuilder:validation:MaxLength=16
	// +kubebuilder:validation:Pattern=`^([tcsum]1\.(nano|micro|small|medium|large|[24]?xlarge)|nano|micro|small|medium|large|2?xlarge)?$`
	ResourcesPreset string `json:"resourcesPreset,omitempty"`
}

// Konnectivity tunnels the API server's traffic to the nodes.
type Konnectivity struct {
	Server Component `json:"server,omitzero"`
}

// KubeletAccess says how the API server reaches kubelets.
type KubeletAccess struct {
	// PreferredAddressTypes default to InternalIP, ExternalIP.
	// +kubebuilder:validation:MaxItems=5
	// +kubebuilder:validation:items:Enum=Hostname;InternalIP;ExternalIP;InternalDNS;ExternalDNS
	PreferredAddressTypes []string `json:"preferredAddressTypes,omitempty"`
}

// APIServer tunes kube-apiserver.
// +kubebuilder:validation:XValidation:rule="!has(self.extraVolumeMounts) || self.extraVolumeMounts.all(m, has(self.extraVolumes) && self.extraVolumes.exists(v, v.name == m.name))",message="each mount must name one of extraVolumes",fieldPath=".extraVolumeMounts"
// +kubebuilder:validation:XValidation:rule="!has(self.admissionControllers) || self.admissionControllers.size() == 0 || !has(self.extraArgs) || !self.extraArgs.exists(a, a.startsWith('--enable-admission-plugins'))",message="--enable-admission-plugins conflicts with admissionControllers: remove the flag",fieldPath=".extraArgs"
type APIServer struct {
	Component `json:",inline"`
	// ExtraArgs are flags of the form --name=value. Only those that name no file or URL are allowed.
	// +kubebuilder:validation:MaxItems=64
	ExtraArgs []APIServerFlag `json:"extraArgs,omitempty"`
	// AdmissionControllers are enabled besides the defaults and NodeRestriction.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:Enum=AlwaysAdmit;AlwaysDeny;AlwaysPullImages;CertificateApproval;CertificateSigning;CertificateSubjectRestriction;DefaultIngressClass;DefaultStorageClass;DefaultTolerationSeconds;DenyEscalatingExec;DenyExecOnPrivileged;DenyServiceExternalIPs;EventRateLimit;ExtendedResourceToleration;ImagePolicyWebhook;LimitPodHardAntiAffinityTopology;LimitRanger;MutatingAdmissionWebhook;NamespaceAutoProvision;NamespaceExists;NamespaceLifecycle;NodeRestriction;OwnerReferencesPermissionEnforcement;PersistentVolumeClaimResize;PersistentVolumeLabel;PodNodeSelector;PodSecurity;PodSecurityPolicy;PodTolerationRestriction;Priority;ResourceQuota;RuntimeClass;SecurityContextDeny;ServiceAccount;StorageObjectInUseProtection;TaintNodesByCondition;ValidatingAdmissionPolicy;ValidatingAdmissionWebhook
	AdmissionControllers []string `json:"admissionControllers,omitempty"`
	// ExtraVolumes are not honoured.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a.name == b.name))",message="each volume needs a name of its own"
	ExtraVolumes []Volume `json:"extraVolumes,omitempty"`
	// ExtraVolumeMounts are not honoured.
	// +kubebuilder:validation:MaxItems=32
	ExtraVolumeMounts []VolumeMount `json:"extraVolumeMounts,omitempty"`
}

// APIServerFlag is one argument of kube-apiserver.
// +kubebuilder:validation:MaxLength=4096
// +kubebuilder:validation:XValidation:rule="!self.matches('^--((advertise-address|secure-port|service-cluster-ip-range|client-ca-file|etcd-(servers|prefix|cafile|certfile|keyfile)|tls-(cert|private-key)-file|kubelet-client-(certificate|key)|proxy-client-(cert|key)-file|requestheader-client-ca-file|service-account-(signing-)?key-file))(=|$)')",message="the platform sets this flag: remove it"
type APIServerFlag = string

// Volume is a ConfigMap or a Secret for the API server.
// +kubebuilder:validation:XValidation:rule="has(self.configMap) != has(self.secret)",message="set exactly one of configMap and secret"
type Volume struct {
	// +required
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="!(self in ['talos-ca', 'talos-tls-cert'])",message="talos-ca and talos-tls-cert are reserved: choose another name"
	Name      string                `json:"name"`
	ConfigMap *runtime.RawExtension `json:"configMap,omitempty"`
	Secret    *runtime.RawExtension `json:"secret,omitempty"`
}

// VolumeMount shows a Volume to the API server. It takes the other fields of a container's mount too.
// +kubebuilder:pruning:PreserveUnknownFields
type VolumeMount struct {
	// +required
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`
	// +kubebuilder:validation:MaxLength=4096
	MountPath string `json:"mountPath,omitempty"`
}

// OIDC lets people sign in to the cluster through an identity provider.
// +kubebuilder:validation:XValidation:rule=`self.?mode.orValue("") != "CustomConfig" || (self.?customConfig.?config.orValue("") == "") != (self.?customConfig.?secretRef.?name.orValue("") == "")`,message="the mode CustomConfig needs exactly one of config and secretRef.name",fieldPath=".customConfig"
type OIDC struct {
	// +kubebuilder:validation:Enum="";None;System;CustomConfig
	Mode         string     `json:"mode,omitempty"`
	CustomConfig OIDCConfig `json:"customConfig,omitzero"`
	// +kubebuilder:validation:MaxItems=256
	Users []OIDCUser `json:"users,omitempty"`
}

// OIDCConfig is an AuthenticationConfiguration, inline or in a Secret's key config.yaml.
// The Secret must have the label moorage.dev/shared-with, with the cluster's name.
type OIDCConfig struct {
	// +kubebuilder:validation:MaxLength=65536
	Config    string    `json:"config,omitempty"`
	SecretRef Reference `json:"secretRef,omitzero"`
}

// OIDCUser gives one person a role in the cluster.
type OIDCUser struct {
	// +required
	// +kubebuilder:validation:MaxLength=254
	Email string `json:"email"`
	// +required
	// +kubebuilder:validation:Enum=admin;view
	Role string `json:"role"`
}

// Reference names an object.
type Reference struct {
	Name Name `json:"name,omitempty"`
}

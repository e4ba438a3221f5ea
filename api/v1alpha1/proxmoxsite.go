package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ProxmoxSiteSpec says how to reach one Proxmox cluster.
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.installationID) || (has(self.installationID) && self.installationID == oldSelf.installationID)",message="installationID cannot change or be removed: it is in the stamp of everything made on this site",fieldPath=".installationID"
// +kubebuilder:validation:XValidation:rule="has(self.operatorTokenSecret) || (has(self.inventoryTokenSecret) && self.inventoryTokenSecret.size() > 0)",message="set operatorTokenSecret, inventoryTokenSecret or both"
type ProxmoxSiteSpec struct {
	// Endpoints are API URLs of the cluster's hosts, tried in turn. The port defaults to 8006, and /api2/json is optional.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=512
	Endpoints []string `json:"endpoints"`
	// +optional
	TLS SiteTLS `json:"tls,omitzero"`
	// OperatorTokenSecret names the Secret in moorage-system whose token makes tenants and images.
	// Without it, tenants and templates must exist in Proxmox, and there are no zones and no HA.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +optional
	OperatorTokenSecret string `json:"operatorTokenSecret,omitempty"`
	// InventoryTokenSecret names the Secret in moorage-system with a read-only token for the whole cluster.
	// It defaults to the operator's.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	InventoryTokenSecret string `json:"inventoryTokenSecret,omitempty"`
	// Region is the Nodes' region label. It defaults to the site's name.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9]([a-zA-Z0-9_.-]*[a-zA-Z0-9])?$`
	// +optional
	Region string `json:"region,omitempty"`
	// ControlPlaneAddress is the address of the machine that runs moorage up, as this site's guests reach it.
	// Hosted control planes need it.
	// +optional
	ControlPlaneAddress IP `json:"controlPlaneAddress,omitempty"`
	// MoorageImage names Moorage's own image in a registry of yours; `moorage image push` puts it there.
	// Left out, hosted control planes serve it to their workers.
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^[a-zA-Z0-9\[][^\s]*$`
	// +optional
	MoorageImage string `json:"moorageImage,omitempty"`
	// RegistryMirrors are keyed by a registry's host, or * for all. A tenant's own mirror of a registry wins.
	// Workers read them once, so a change replaces the site's workers, by rolling.
	// +kubebuilder:validation:MaxProperties=32
	// +kubebuilder:validation:XValidation:rule="self.all(host, host.matches('^([*]|[a-zA-Z0-9][a-zA-Z0-9.:-]{0,252})$'))",message="each key must be a registry's host, such as registry.example.com:5000, or *"
	// +optional
	RegistryMirrors map[string]RegistryMirror `json:"registryMirrors,omitempty"`
	// +optional
	Addons SiteAddons `json:"addons,omitzero"`
	// OIDC is the identity provider of the clusters whose oidc.mode is System.
	// +optional
	OIDC SiteOIDC `json:"oidc,omitzero"`
	// +kubebuilder:default={}
	// +optional
	Templates SiteTemplates `json:"templates,omitzero"`
	// +kubebuilder:default={}
	// +optional
	Limits SiteLimits `json:"limits,omitzero"`
	// +optional
	Scheduling SiteScheduling `json:"scheduling,omitzero"`
	// Maintenance lists the hosts that are drained or fenced.
	// +kubebuilder:validation:MaxItems=128
	// +listType=map
	// +listMapKey=host
	// +optional
	Maintenance []HostMaintenance `json:"maintenance,omitempty"`
	// +optional
	TokenRotation TokenRotation `json:"tokenRotation,omitzero"`
	// InstallationID tells this site's guests from those of any other Moorage. Moorage allocates it.
	// +kubebuilder:validation:MaxLength=36
	// +kubebuilder:validation:Pattern=`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`
	// +optional
	InstallationID string `json:"installationID,omitempty"`
}

// RegistryMirror lists the URLs that workers try in place of a registry. Tenants can read them.
type RegistryMirror struct {
	// Endpoints are tried in turn.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=8
	// +kubebuilder:validation:items:MaxLength=512
	// +kubebuilder:validation:items:Pattern=`^https?://[^\s@/][^\s@]*$`
	Endpoints []string `json:"endpoints"`
	// SkipFallback keeps the registry itself from being tried last.
	// +optional
	SkipFallback bool `json:"skipFallback,omitempty"`
}

// SiteAddons says where the add-ons of the site's clusters come from.
type SiteAddons struct {
	// Skip gives clusters no add-ons, and leaves those that they have as they are.
	// +optional
	Skip bool `json:"skip,omitempty"`
	// ChartRepository serves all the charts, in place of their public repositories.
	// +optional
	ChartRepository ChartRepository `json:"chartRepository,omitempty"`
}

// SiteOIDC is an issuer that has a client NAMESPACE.CLUSTER for each cluster that uses it. Workers must reach it.
type SiteOIDC struct {
	// +kubebuilder:validation:MaxLength=512
	// +kubebuilder:validation:Pattern=`^https://[^\s@?#/][^\s@?#]*$`
	IssuerURL string `json:"issuerURL"`
	// CA holds PEM certificates, in place of the public authorities.
	// +kubebuilder:validation:MaxLength=65536
	// +optional
	CA string `json:"ca,omitempty"`
}

// SiteTLS says whom to trust. Left empty, that is the system's authorities.
// +kubebuilder:validation:XValidation:rule="!(has(self.insecureSkipVerify) && self.insecureSkipVerify && (has(self.ca) || has(self.fingerprints)))",message="insecureSkipVerify would ignore ca and fingerprints: set one or the other"
type SiteTLS struct {
	// CA holds PEM certificates, such as the content of /etc/pve/pve-root-ca.pem.
	// +kubebuilder:validation:MaxLength=65536
	// +optional
	CA string `json:"ca,omitempty"`
	// Fingerprints are SHA-256 fingerprints of the hosts' certificates, as Proxmox shows them.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:Pattern=`^([0-9a-fA-F]{2}:?){31}[0-9a-fA-F]{2}$`
	// +optional
	Fingerprints []string `json:"fingerprints,omitempty"`
	// InsecureSkipVerify trusts any certificate, and so hands the tokens to anyone on the path.
	// +optional
	InsecureSkipVerify bool `json:"insecureSkipVerify,omitempty"`
}

// SiteTemplates says where images become templates.
type SiteTemplates struct {
	// Pool holds the templates. Every tenant's token may clone what is in it.
	// +kubebuilder:default=moorage-templates
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="the template pool cannot change: tenants' rights and existing templates are bound to it"
	// +optional
	Pool PoolID `json:"pool,omitempty"`
	// VMIDs are the ids that templates take.
	// +kubebuilder:default={first: 9900, last: 9999}
	// +optional
	VMIDs VMIDRange `json:"vmids,omitzero"`
	// ImportStorage holds an image between its upload and its import. Moorage makes it if it is missing.
	// +kubebuilder:default=moorage-import
	// +optional
	ImportStorage StorageID `json:"importStorage,omitempty"`
}

// SiteLimits bounds the Proxmox tasks that Moorage has in flight.
type SiteLimits struct {
	// +kubebuilder:default=32
	// +kubebuilder:validation:Minimum=1
	// +optional
	TasksPerSite int32 `json:"tasksPerSite,omitempty"`
	// +kubebuilder:default=8
	// +kubebuilder:validation:Minimum=1
	// +optional
	TasksPerHost int32 `json:"tasksPerHost,omitempty"`
	// TasksPerStorage counts tasks that allocate or free disks. A host-local storage counts once for each host.
	// +kubebuilder:default=4
	// +kubebuilder:validation:Minimum=1
	// +optional
	TasksPerStorage int32 `json:"tasksPerStorage,omitempty"`
}

// ProxmoxSiteStatus is what Moorage last saw of the site.
type ProxmoxSiteStatus struct {
	Observed `json:",inline"`
	// Version is Proxmox VE's.
	// +optional
	Version string `json:"version,omitempty"`
	// +optional
	Hosts []SiteHost `json:"hosts,omitempty"`
	// +optional
	Maintenance []HostMaintenanceStatus `json:"maintenance,omitempty"`
}

// SiteHost is one Proxmox node.
type SiteHost struct {
	Name   string `json:"name"`
	Online bool   `json:"online"`
	// Closed is set while the host is drained or fenced.
	// +optional
	Closed bool `json:"closed,omitempty"`
}

// ProxmoxSite is one Proxmox cluster.
// +kubebuilder:resource:scope=Cluster,categories=moorage,shortName=pxsite
// +kubebuilder:validation:XValidation:rule="self.metadata.name.size() <= 63",message="a site's name has at most 63 characters, because it becomes a label"
// +kubebuilder:metadata:labels="clusterctl.cluster.x-k8s.io="
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.status.version`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ProxmoxSite struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ProxmoxSiteSpec `json:"spec"`
	// +optional
	Status ProxmoxSiteStatus `json:"status,omitzero"`
}

// GetConditions returns the conditions in status.
func (o *ProxmoxSite) GetConditions() []metav1.Condition { return o.Status.Conditions }

// SetConditions replaces the conditions in status.
func (o *ProxmoxSite) SetConditions(c []metav1.Condition) { o.Status.Conditions = c }

// ProxmoxSiteList is a list of ProxmoxSite.
// +kubebuilder:object:root=true
type ProxmoxSiteList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ProxmoxSite `json:"items"`
}

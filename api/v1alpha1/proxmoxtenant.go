package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ProxmoxTenantSpec is what one namespace may use on one site.
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.pool) || (has(self.pool) && self.pool == oldSelf.pool)",message="pool cannot change or be removed: the tenant's guests are in it",fieldPath=".pool"
// +kubebuilder:validation:XValidation:rule="!has(self.existing) || has(self.pool)",message="name the existing pool",fieldPath=".pool"
// +kubebuilder:validation:XValidation:rule="has(self.existing) == has(oldSelf.existing)",message="existing cannot be added or removed: make another tenant",fieldPath=".existing"
type ProxmoxTenantSpec struct {
	// Site names the ProxmoxSite.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="site cannot change: make another tenant"
	Site string `json:"site"`
	// Pool is the Proxmox pool of the tenant's guests. Unless existing is set, Moorage makes it, and it defaults to moorage-NAME.
	// +optional
	Pool PoolID `json:"pool,omitempty"`
	// Existing says that the pool, a token and a seed storage are already there.
	// Moorage then checks them and the token's rights, and never makes, changes or removes any of these.
	// +optional
	Existing *ExistingAccess `json:"existing,omitempty"`
	// VMIDs are the ids that the tenant's guests take.
	VMIDs VMIDRange `json:"vmids"`
	// Hosts may run the tenant's guests. Empty means all.
	// +kubebuilder:validation:MaxItems=128
	// +listType=set
	// +optional
	Hosts []HostName `json:"hosts,omitempty"`
	// Storages may hold the tenant's disks. The first is the default.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	Storages []StorageID `json:"storages"`
	// +optional
	Quota TenantQuota `json:"quota,omitzero"`
	// Devices are the PCI resource mappings that the tenant's guests may use.
	// +kubebuilder:validation:MaxItems=64
	// +listType=set
	// +optional
	Devices []MappingID `json:"devices,omitempty"`
	// HighAvailability lets the tenant's machines ask for Proxmox HA.
	// +optional
	HighAvailability bool `json:"highAvailability,omitempty"`
	// VolumeQuotas limit the summed sizes of the tenant's volumes and snapshots, retained ones included. All of them apply.
	// +kubebuilder:validation:MaxItems=33
	// +optional
	VolumeQuotas []VolumeQuota `json:"volumeQuotas,omitempty"`
	// BackUpVolumes puts the tenant's volumes into Proxmox's backups of its pool: an attached one into its worker's, and
	// any other into its holder's.
	// +optional
	BackUpVolumes bool `json:"backUpVolumes,omitempty"`
	// Networks are where the tenant's guests may have a NIC, besides what zones give it. The first is the default.
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:XValidation:rule="self.all(a, self.exists_one(b, a.name == b.name))",message="each network needs a name of its own"
	// +optional
	Networks []TenantNetwork `json:"networks,omitempty"`
	// DefaultImage names the ProxmoxImage of machines that choose none. It defaults to the first of images, or to the only one.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	DefaultImage string `json:"defaultImage,omitempty"`
	// Images names the ProxmoxImages that the tenant may boot.
	// Empty means all of the site's, and any other template in the site's template pool.
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=253
	// +optional
	Images []string `json:"images,omitempty"`
	// ArchiveStorages hold container archives (content type vztmpl), any of which the tenant's instances may boot.
	// +kubebuilder:validation:MaxItems=8
	// +listType=set
	// +optional
	ArchiveStorages []StorageID `json:"archiveStorages,omitempty"`
}

// ExistingAccess is what Proxmox's administrator has made for a tenant, besides its pool.
type ExistingAccess struct {
	// TokenSecret names the Secret in moorage-system with the token that every change for this tenant is made with.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:XValidation:rule="!self.startsWith('tenant-')",message="Moorage writes and deletes the Secrets named tenant-*: choose another name"
	TokenSecret string `json:"tokenSecret"`
	// SeedStorage takes the uploads of bootstrap data. It is this tenant's alone, and its only content type is import.
	SeedStorage StorageID `json:"seedStorage"`
}

// ProxmoxTenantStatus is what Moorage made for the tenant.
type ProxmoxTenantStatus struct {
	Observed `json:",inline"`
	// TokenID names the token that every change for this tenant is made with.
	// +optional
	TokenID string `json:"tokenID,omitempty"`
	// VMIDs is the range that was last accepted. Another tenant that reaches into it is refused.
	// +optional
	VMIDs VMIDRange `json:"vmids,omitzero"`
	// LastVMID is the id last given out. Ids advance from it, so that a freed one is reused last.
	// +optional
	LastVMID int32 `json:"lastVMID,omitempty"`
}

// ProxmoxTenant grants part of a site to the namespace of the same name.
// +kubebuilder:resource:scope=Cluster,categories=moorage,shortName=pxtenant
// +kubebuilder:validation:XValidation:rule="self.metadata.name.matches('^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$')",message="a tenant's name is its namespace: at most 63 lower-case letters, digits and dashes"
// +kubebuilder:validation:XValidation:rule="self.metadata.name != 'moorage-system' && !self.metadata.name.startsWith('kube-')",message="a system namespace cannot be a tenant: choose another name"
// +kubebuilder:metadata:labels="clusterctl.cluster.x-k8s.io="
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Site",type=string,JSONPath=`.spec.site`
// +kubebuilder:printcolumn:name="Pool",type=string,JSONPath=`.spec.pool`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ProxmoxTenant struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ProxmoxTenantSpec `json:"spec"`
	// +optional
	Status ProxmoxTenantStatus `json:"status,omitzero"`
}

// GetConditions returns the conditions in status.
func (o *ProxmoxTenant) GetConditions() []metav1.Condition { return o.Status.Conditions }

// SetConditions replaces the conditions in status.
func (o *ProxmoxTenant) SetConditions(c []metav1.Condition) { o.Status.Conditions = c }

// ProxmoxTenantList is a list of ProxmoxTenant.
// +kubebuilder:object:root=true
type ProxmoxTenantList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ProxmoxTenant `json:"items"`
}

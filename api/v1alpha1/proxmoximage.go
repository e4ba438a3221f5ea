package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ProxmoxImageSpec is a disk image at a URL, or templates that already exist.
// +kubebuilder:validation:XValidation:rule="has(self.url) != has(self.templateTags)",message="set exactly one of url and templateTags"
// +kubebuilder:validation:XValidation:rule="has(self.url) == has(self.storage)",message="storage is required with url, and has no meaning without it",fieldPath=".storage"
// +kubebuilder:validation:XValidation:rule="has(self.url) || !has(self.checksum)",message="checksum has no meaning without url",fieldPath=".checksum"
// +kubebuilder:validation:XValidation:rule="has(self.url) || !has(self.keepUnusedHours)",message="keepUnusedHours has no meaning without url: Moorage never removes existing templates",fieldPath=".keepUnusedHours"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.templates) || (has(self.checksum) && has(oldSelf.checksum) && self.checksum == oldSelf.checksum)",message="checksum cannot change once a template is made from it: make another ProxmoxImage",fieldPath=".checksum"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.id) || (has(self.id) && self.id == oldSelf.id)",message="id cannot change or be removed: it is in the stamp of the templates",fieldPath=".id"
type ProxmoxImageSpec struct {
	// Site names the ProxmoxSite.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="site cannot change: make another ProxmoxImage"
	Site string `json:"site"`
	// URL serves a raw, qcow2 or vmdk disk: plain, or packed with xz, zstd, gzip or tar.gz.
	// +kubebuilder:validation:MaxLength=2048
	// +kubebuilder:validation:Pattern=`^https?://\S+$`
	// +optional
	URL string `json:"url,omitempty"`
	// Checksum is the SHA-256 of what the URL serves. Left out, it is pinned at the first fetch.
	// +kubebuilder:validation:MaxLength=71
	// +kubebuilder:validation:Pattern=`^(sha256:)?[0-9a-fA-F]{64}$`
	// +optional
	Checksum string `json:"checksum,omitempty"`
	// Storage holds the templates, and so the linked clones made from them.
	// +optional
	Storage StorageID `json:"storage,omitempty"`
	// Tags select this image. An Image Factory URL adds talos, talos-VERSION and schematic-PREFIX.
	// +kubebuilder:validation:MaxItems=32
	// +optional
	Tags []Tag `json:"tags,omitempty"`
	// TemplateTags selects existing templates that have all these tags, at most one for each host.
	// Moorage clones them, and never changes or removes them.
	// +kubebuilder:validation:MinItems=1
	// +kubebuilder:validation:MaxItems=32
	// +optional
	TemplateTags []Tag `json:"templateTags,omitempty"`
	// KeepUnusedHours is how long the templates made from the URL stay once nothing uses the image. They are made again
	// when something does. The default is 24 for a Talos Image Factory's URL. For any other it is for ever, since what
	// that serves may change.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000000
	// +optional
	KeepUnusedHours *int32 `json:"keepUnusedHours,omitempty"`
	// ID is the image's identity in its templates' stamps. Moorage allocates it.
	// +kubebuilder:validation:MaxLength=36
	// +kubebuilder:validation:Pattern=`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`
	// +optional
	ID string `json:"id,omitempty"`
	// Templates are those that Moorage has set out to make from the URL. Moorage allocates them.
	// +kubebuilder:validation:MaxItems=256
	// +optional
	Templates []Template `json:"templates,omitempty"`
}

// Template locates one Proxmox template.
type Template struct {
	// +kubebuilder:validation:Minimum=100
	VMID    int32     `json:"vmid"`
	Host    HostName  `json:"host"`
	Storage StorageID `json:"storage"`
}

// ProxmoxImageStatus lists what can be cloned.
type ProxmoxImageStatus struct {
	Observed `json:",inline"`
	// Tags are all that select this image.
	// +optional
	Tags []string `json:"tags,omitempty"`
	// Templates are complete and can be cloned.
	// +optional
	Templates []Template `json:"templates,omitempty"`
	// UnusedSince is set while nothing uses an image whose templates are to be collected.
	// +optional
	UnusedSince *metav1.Time `json:"unusedSince,omitempty"`
}

// CollectedCondition is on an image that nothing uses, and says whether its templates have been removed.
const CollectedCondition = "Collected"

// ProxmoxImage is a boot disk, made into a template wherever a host needs one.
// +kubebuilder:resource:scope=Cluster,categories=moorage,shortName=pximage
// +kubebuilder:metadata:labels="clusterctl.cluster.x-k8s.io="
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Site",type=string,JSONPath=`.spec.site`
// +kubebuilder:printcolumn:name="Tags",type=string,JSONPath=`.status.tags`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ProxmoxImage struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ProxmoxImageSpec `json:"spec"`
	// +optional
	Status ProxmoxImageStatus `json:"status,omitzero"`
}

// GetConditions returns the conditions in status.
func (o *ProxmoxImage) GetConditions() []metav1.Condition { return o.Status.Conditions }

// SetConditions replaces the conditions in status.
func (o *ProxmoxImage) SetConditions(c []metav1.Condition) { o.Status.Conditions = c }

// ProxmoxImageList is a list of ProxmoxImage.
// +kubebuilder:object:root=true
type ProxmoxImageList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ProxmoxImage `json:"items"`
}

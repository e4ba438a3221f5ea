package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// A volume's Ready condition is about its disk. These are about requests, which can fail while the disk is sound.
const (
	// AttachmentCondition is true while the volume is attached to spec.node, or to nothing if that is empty.
	AttachmentCondition = "AttachmentUpToDate"
	// SizeCondition is true while the disk has at least spec.sizeBytes.
	SizeCondition = "SizeUpToDate"
	// BackupCondition is there if the tenant has backUpVolumes, and true while a VM's backups include the disk.
	BackupCondition = "InBackups"
)

// ProxmoxVolumeSpec is a disk, and the machine that it is attached to.
// +kubebuilder:validation:XValidation:rule="!(has(self.importFrom) && has(self.source))",message="set importFrom or source, not both",fieldPath=".importFrom"
type ProxmoxVolumeSpec struct {
	LedgerSpec `json:",inline"`
	// ImportFrom is the disk that this one starts as a copy of. It belongs to a stopped VM in the tenant's pool that
	// was restored from a backup.
	// +kubebuilder:validation:MaxLength=256
	// +kubebuilder:validation:Pattern=`^[a-zA-Z][a-zA-Z0-9_.-]*:[a-zA-Z0-9_./-]+$`
	// +optional
	ImportFrom string `json:"importFrom,omitempty"`
	// +optional
	Options DriveOptions `json:"options,omitzero"`
	// Node is the spec.id of the ProxmoxMachine that is to have the volume.
	// +kubebuilder:validation:MaxLength=36
	// +optional
	Node string `json:"node,omitempty"`
	// Attachment names the one VM that may have the disk. Moorage saves it before attaching, and clears it only on proof.
	// +optional
	Attachment *Attachment `json:"attachment,omitempty"`
}

// DriveOptions take effect when the volume is attached. A limit of zero is none.
type DriveOptions struct {
	// +kubebuilder:validation:Enum=none;directsync;writethrough;writeback
	// +optional
	Cache string `json:"cache,omitempty"`
	// +optional
	Discard bool `json:"discard,omitempty"`
	// +optional
	SSD bool `json:"ssd,omitempty"`
	// +kubebuilder:validation:Minimum=0
	// +optional
	ReadIOPS int32 `json:"readIOPS,omitempty"`
	// +kubebuilder:validation:Minimum=0
	// +optional
	WriteIOPS int32 `json:"writeIOPS,omitempty"`
	// +kubebuilder:validation:Minimum=0
	// +optional
	ReadMBps int32 `json:"readMBps,omitempty"`
	// +kubebuilder:validation:Minimum=0
	// +optional
	WriteMBps int32 `json:"writeMBps,omitempty"`
}

// AttachmentState is how far an attachment has come. In every state the VM may have the disk.
// +kubebuilder:validation:Enum=Attaching;Attached;Detaching
type AttachmentState string

// The states of an attachment.
const (
	Attaching AttachmentState = "Attaching"
	Attached  AttachmentState = "Attached"
	Detaching AttachmentState = "Detaching"
)

// Attachment holds all of a worker's stamp, so that the worker can be proven gone after its ProxmoxMachine is.
type Attachment struct {
	// +kubebuilder:validation:MaxLength=63
	Machine string `json:"machine"`
	// +kubebuilder:validation:MaxLength=36
	Node string `json:"node"`
	// +kubebuilder:validation:Minimum=100
	VMID  int32           `json:"vmid"`
	Host  HostName        `json:"host"`
	State AttachmentState `json:"state"`
}

// ProxmoxVolume is the ledger's entry for one persistent volume. Its name is the volume's handle.
// +kubebuilder:resource:categories=moorage,shortName=pxvolume
// +kubebuilder:validation:XValidation:rule="self.metadata.name.size() <= 63",message="a volume's name has at most 63 characters, because it is the holder's name"
// +kubebuilder:metadata:labels={"clusterctl.cluster.x-k8s.io=","clusterctl.cluster.x-k8s.io/move="}
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Cluster",type=string,JSONPath=`.spec.cluster`
// +kubebuilder:printcolumn:name="Claim",type=string,JSONPath=`.spec.claim`
// +kubebuilder:printcolumn:name="Machine",type=string,JSONPath=`.spec.attachment.machine`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ProxmoxVolume struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ProxmoxVolumeSpec `json:"spec"`
	// +optional
	Status LedgerStatus `json:"status,omitzero"`
}

// GetConditions returns the conditions in status.
func (o *ProxmoxVolume) GetConditions() []metav1.Condition { return o.Status.Conditions }

// SetConditions replaces the conditions in status.
func (o *ProxmoxVolume) SetConditions(c []metav1.Condition) { o.Status.Conditions = c }

// Ledger returns the part of spec that every entry of the ledger has.
func (o *ProxmoxVolume) Ledger() *LedgerSpec { return &o.Spec.LedgerSpec }

// Seen returns the status.
func (o *ProxmoxVolume) Seen() *LedgerStatus { return &o.Status }

// ProxmoxVolumeList is a list of ProxmoxVolume.
// +kubebuilder:object:root=true
type ProxmoxVolumeList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ProxmoxVolume `json:"items"`
}

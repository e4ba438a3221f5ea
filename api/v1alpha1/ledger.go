package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// LedgerSpec is what a volume and a snapshot have in common: one disk, owned by a holder VM.
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.id) || (has(self.id) && self.id == oldSelf.id)",message="id cannot change or be removed: it is in the holder's stamp",fieldPath=".id"
// +kubebuilder:validation:XValidation:rule="!has(oldSelf.holder) || !has(oldSelf.holder.disk) || (has(self.holder) && has(self.holder.disk) && (self.holder.vmid == oldSelf.holder.vmid || has(oldSelf.holder.successor) && self.holder.vmid == oldSelf.holder.successor.vmid))",message="the holder cannot change or be removed once it has the disk",fieldPath=".holder"
// +kubebuilder:validation:XValidation:rule="has(self.source) == has(oldSelf.source) && (!has(self.source) || self.source == oldSelf.source)",message="source cannot change",fieldPath=".source"
type LedgerSpec struct {
	// Cluster names the Cluster API cluster that may use the disk. It is empty for a retained disk that none has.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	Cluster string `json:"cluster,omitempty"`
	// Claim is the namespace/name of the PersistentVolumeClaim or VolumeSnapshot, for people to read.
	// +kubebuilder:validation:MaxLength=317
	// +optional
	Claim string `json:"claim,omitempty"`
	// Retain keeps the disk when its cluster is deleted, and holds back the deletion of this object.
	// +optional
	Retain bool `json:"retain,omitempty"`
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="storage cannot change: clone the volume instead"
	Storage StorageID `json:"storage"`
	// SizeBytes is the least size. A larger disk is not shrunk.
	// +kubebuilder:validation:Minimum=1
	// +kubebuilder:validation:Maximum=70368744177664
	SizeBytes int64 `json:"sizeBytes"`
	// Source is what the disk starts as a copy of. Without one it starts empty.
	// +optional
	Source *LedgerSource `json:"source,omitempty"`
	// Hosts are where an empty disk may be made, the best first. Empty means any of the tenant's.
	// +kubebuilder:validation:MaxItems=256
	// +optional
	Hosts []HostName `json:"hosts,omitempty"`
	// ID is part of the holder's stamp. Moorage allocates it.
	// +kubebuilder:validation:MaxLength=36
	// +kubebuilder:validation:Pattern=`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`
	// +optional
	ID string `json:"id,omitempty"`
	// ReservedBytes counts against the tenant's quotas. Moorage saves it before the disk is made or grown.
	// +kubebuilder:validation:Minimum=0
	// +optional
	ReservedBytes int64 `json:"reservedBytes,omitempty"`
	// Holder is saved before the VM is made. Moorage allocates it.
	// +optional
	Holder *Holder `json:"holder,omitempty"`
	// FormerHolders had the disk before a fence. Moorage destroys them once the fenced host is back.
	// +kubebuilder:validation:MaxItems=128
	// +optional
	FormerHolders []FormerHolder `json:"formerHolders,omitempty"`
}

// Made reports whether the disk has been made.
func (s *LedgerSpec) Made() bool { return s.Holder != nil && s.Holder.Disk != "" }

// LedgerSource names an entry in the same namespace.
type LedgerSource struct {
	// +kubebuilder:validation:Enum=ProxmoxVolume;ProxmoxSnapshot
	Kind string `json:"kind"`
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=63
	Name string `json:"name"`
}

// Holder is the stopped VM that owns a disk.
type Holder struct {
	Host HostName `json:"host"`
	// +kubebuilder:validation:Minimum=100
	VMID int32 `json:"vmid"`
	// Disk is Proxmox's volume id, set once the disk is complete.
	// +kubebuilder:validation:MaxLength=256
	// +optional
	Disk string `json:"disk,omitempty"`
	// MadeAt is when the disk was made or, for a copy, taken.
	// +optional
	MadeAt metav1.Time `json:"madeAt,omitzero"`
	// Working is saved before the disk is copied, moved or grown, and cleared once the holder is at rest again.
	// +optional
	Working bool `json:"working,omitempty"`
	// Successor is saved before the disk is taken from a worker on a fenced host.
	// +optional
	Successor *Successor `json:"successor,omitempty"`
}

// Successor is the holder for which a disk is renamed, so that a VM that has the old name cannot start.
type Successor struct {
	Host HostName `json:"host"`
	// +kubebuilder:validation:Minimum=100
	VMID int32 `json:"vmid"`
	// CarrierVMID is the VM that hands the disk over, since the holder may be on the fenced host too.
	// +kubebuilder:validation:Minimum=100
	CarrierVMID int32 `json:"carrierVMID"`
}

// FormerHolder keeps its VMID, and with it the disk's old name, from being used again while a worker has that name.
type FormerHolder struct {
	Host HostName `json:"host"`
	// +kubebuilder:validation:Minimum=100
	VMID int32 `json:"vmid"`
	// +kubebuilder:validation:Minimum=100
	WorkerVMID int32 `json:"workerVMID"`
}

// LedgerStatus is what Moorage last saw of a disk.
type LedgerStatus struct {
	Observed `json:",inline"`
	// +optional
	SizeBytes int64 `json:"sizeBytes,omitempty"`
	// Record is the line in the holder's notes from which this object can be rebuilt.
	// +optional
	Record string `json:"record,omitempty"`
	// BackupVMID is the VM whose Proxmox backups include the disk, if any do.
	// +optional
	BackupVMID int32 `json:"backupVMID,omitempty"`
}

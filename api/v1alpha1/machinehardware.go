package v1alpha1

import "k8s.io/apimachinery/pkg/api/resource"

// Firmware is what a VM boots with.
// +kubebuilder:validation:Enum=BIOS;UEFI;UEFISecureBoot
type Firmware string

// The firmwares. Both kinds of UEFI get an EFI disk, unless the template has one.
const (
	FirmwareBIOS Firmware = "BIOS"
	FirmwareUEFI Firmware = "UEFI"
	// FirmwareSecureBoot enrols Microsoft's and the distributions' keys.
	FirmwareSecureBoot Firmware = "UEFISecureBoot"
)

// Device is one PCI device, such as a GPU.
type Device struct {
	// Mapping must be among the tenant's devices.
	Mapping MappingID `json:"mapping"`
	// PCIe shows it as a PCI Express device, which makes the chipset q35.
	// +optional
	PCIe bool `json:"pcie,omitempty"`
	// PrimaryGPU makes it the VM's display.
	// +optional
	PrimaryGPU bool `json:"primaryGPU,omitempty"`
	// Resource is what the device's plugin offers pods, such as nvidia.com/gpu. An autoscaler needs it to grow a pool from zero.
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9.-]*[a-z0-9])?/[a-zA-Z0-9]([a-zA-Z0-9_.-]*[a-zA-Z0-9])?$`
	// +optional
	Resource string `json:"resource,omitempty"`
}

// Disk is an empty disk that lives and dies with its VM.
type Disk struct {
	// Name is the disk's serial number, so the guest finds it as /dev/disk/by-id/virtio-NAME.
	// +kubebuilder:validation:MaxLength=20
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([a-z0-9-]*[a-z0-9])?$`
	Name string `json:"name"`
	// Size is rounded up to whole mebibytes.
	Size resource.Quantity `json:"size"`
	// Storage defaults to the machine's.
	// +optional
	Storage     StorageID `json:"storage,omitempty"`
	DiskOptions `json:",inline"`
}

// DiskOptions are Proxmox's options for a disk. What is left out stays as the template or Proxmox has it.
type DiskOptions struct {
	// Format applies on a storage that holds files, since any other has only raw disks. On the boot disk it makes the clone a full one.
	// +kubebuilder:validation:Enum=raw;qcow2;vmdk
	// +optional
	Format string `json:"format,omitempty"`
	// +kubebuilder:validation:Enum=none;directsync;writethrough;writeback;unsafe
	// +optional
	Cache string `json:"cache,omitempty"`
	// Discard gives freed blocks back to a thin storage. An empty disk has it on.
	// +optional
	Discard *bool `json:"discard,omitempty"`
	// Backup includes the disk in the VM's backups.
	// +optional
	Backup *bool `json:"backup,omitempty"`
	// IOThread gives a virtio disk a thread of its own.
	// +optional
	IOThread bool `json:"ioThread,omitempty"`
	// SSD shows a disk that is not virtio as a solid-state drive.
	// +optional
	SSD bool `json:"ssd,omitempty"`
	// +kubebuilder:validation:Minimum=1
	// +optional
	ReadIOPS int32 `json:"readIOPS,omitempty"`
	// +kubebuilder:validation:Minimum=1
	// +optional
	WriteIOPS int32 `json:"writeIOPS,omitempty"`
	// +kubebuilder:validation:Minimum=1
	// +optional
	ReadMBps int32 `json:"readMBps,omitempty"`
	// +kubebuilder:validation:Minimum=1
	// +optional
	WriteMBps int32 `json:"writeMBps,omitempty"`
}

// VMOptions are Proxmox's lesser options. What is left out stays as the template has it.
type VMOptions struct {
	// +kubebuilder:validation:Enum=other;l24;l26;solaris;wxp;w2k;w2k3;w2k8;wvista;win7;win8;win10;win11
	// +optional
	OSType string `json:"osType,omitempty"`
	// +optional
	ACPI *bool `json:"acpi,omitempty"`
	// KVM is hardware virtualisation.
	// +optional
	KVM *bool `json:"kvm,omitempty"`
	// LocalTime sets the VM's clock to the host's local time.
	// +optional
	LocalTime *bool `json:"localTime,omitempty"`
	// +optional
	Tablet *bool `json:"tablet,omitempty"`
	// +optional
	TimeDriftFix *bool `json:"timeDriftFix,omitempty"`
	// MemoryShares weighs the VM against others when the host balloons them.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=50000
	// +optional
	MemoryShares *int32 `json:"memoryShares,omitempty"`
}

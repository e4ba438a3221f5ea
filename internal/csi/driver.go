// Package csi is the controller side of Moorage's CSI driver. It writes requests into the ledger and waits for
// package volume to meet them, so a call may be cancelled and repeated at any point.
//
// # Names
//
// A node's id is its VM's SMBIOS UUID in lower case, which is its ProxmoxMachine's spec.id. A volume's or snapshot's
// handle is the name of its ledger entry. A handle or node id of another cluster is treated as one that does not exist.
//
// # Topology
//
// A PersistentVolume's node affinity can never change, while a detached volume follows its pod to any host that has
// its storage. So a volume's accessible topology says where its storage is, not where its disk is now: the region
// alone if every host of the tenant has the storage, shared or not, and otherwise one region and zone for each host
// that has it. The zones of a request only choose where the disk is first made. Where zones are groups of hosts,
// v1alpha1.HostLabel stands for the host.
//
// All these keys are Node labels that the cloud controller keeps, also when a VM migrates. The node plugin therefore
// reports no topology, and the broker passes the selected Node's labels as the preferred and requisite one.
//
// # Retain
//
// A cluster's volumes and snapshots are freed with it, without a look at its API. So the broker copies each
// PersistentVolume's reclaim policy, and each VolumeSnapshotContent's deletion policy, into the ledger: with
// RetainParameter at creation, and with Controller.SetRetain whenever it changes. A retained entry loses its cluster
// when that is deleted, or when the broker calls Controller.Release because the object that named it is gone. Any
// cluster of the same tenant may then use the handle, in a PersistentVolume or VolumeSnapshotContent written by hand.
// A released volume becomes that of the first cluster to publish it. A released snapshot can be listed by its handle
// and restored by all.
//
// # Errors
//
// InvalidArgument, OutOfRange, NotFound, AlreadyExists and ResourceExhausted from a create call leave nothing new
// behind. After any other the work goes on, and the caller repeats the call or deletes VolumeHandle or SnapshotHandle.
package csi

import (
	"crypto/sha256"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"moorage.dev/moorage/internal/volume"
)

const (
	// DriverName names the CSIDriver, and is the provisioner of its classes.
	DriverName = "csi.moorage.dev"
	// WWNKey in the publish context holds 0x and 16 lower-case hex digits: the WWN by which the node finds the disk.
	WWNKey = "wwn"
	// AttachLimit is how many volumes one node can have. The other SCSI slots are left to the machine's own disks.
	AttachLimit = volume.AttachLimit
	// RegionKey holds the site's region.
	RegionKey = corev1.LabelTopologyRegion
	// ZoneKey holds the name of a Proxmox host, or of a failure domain.
	ZoneKey = corev1.LabelTopologyZone
)

// A StorageClass's parameters. Any other is refused, unless it starts with csi.storage.k8s.io/.
const (
	// StorageParameter names one of the tenant's Proxmox storages. It defaults to the first.
	StorageParameter = "storage"
	// CacheParameter is none (the default), directsync, writethrough or writeback.
	CacheParameter = "cache"
	// DiscardParameter is true (the default) or false.
	DiscardParameter = "discard"
	// SSDParameter is true or false (the default).
	SSDParameter = "ssd"
	// The I/O limits are whole numbers. Zero, the default, is no limit.
	ReadIOPSParameter  = "readIOPS"
	WriteIOPSParameter = "writeIOPS"
	ReadMBpsParameter  = "readMBps"
	WriteMBpsParameter = "writeMBps"
)

// Parameters that the broker adds to a class's.
const (
	ClaimNameParameter         = "csi.storage.k8s.io/pvc/name"
	ClaimNamespaceParameter    = "csi.storage.k8s.io/pvc/namespace"
	SnapshotNameParameter      = "csi.storage.k8s.io/volumesnapshot/name"
	SnapshotNamespaceParameter = "csi.storage.k8s.io/volumesnapshot/namespace"
	// RetainParameter is true for a volume or snapshot that is to outlive its cluster.
	RetainParameter = DriverName + "/retain"
)

// VolumeHandle is the handle that CreateVolume gives a name in a cluster.
func VolumeHandle(cluster types.NamespacedName, name string) string {
	return handle("vol", cluster, name)
}

// SnapshotHandle is the handle that CreateSnapshot gives a name in a cluster.
func SnapshotHandle(cluster types.NamespacedName, name string) string {
	return handle("snap", cluster, name)
}

func handle(prefix string, cluster types.NamespacedName, name string) string {
	sum := sha256.Sum256([]byte(cluster.String() + "/" + name))
	return fmt.Sprintf("%s-%x", prefix, sum[:10])
}

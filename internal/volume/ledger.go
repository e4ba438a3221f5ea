// Package volume keeps the ledger: each ProxmoxVolume and ProxmoxSnapshot is one disk, owned by a holder VM.
//
// Proxmox does not know who uses a disk, so the ledger must. It is written ahead of Proxmox: a VMID before the holder
// is made, an attachment before the worker gets the disk, and the working mark before a task that outlives a call.
// It is cleared behind Proxmox, and only on proof.
package volume

import (
	"context"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// The ledger's kinds.
const (
	Kind         = "ProxmoxVolume"
	SnapshotKind = "ProxmoxSnapshot"
)

const (
	machineKind = "ProxmoxMachine"
	// AttachLimit is how many volumes a worker can have.
	AttachLimit = 24
	// sizeStep is LVM's usual extent. With it, a disk has the same size on every storage.
	sizeStep = 4 << 20
)

// Reasons that callers tell apart.
const (
	QuotaExceededReason    = "QuotaExceeded"
	NoStorageReason        = "NoStorage"
	NoSourceReason         = "NoSource"
	NoMachineReason        = "NoMachine"
	AttachLimitReason      = "AttachLimit"
	WaitingForDetachReason = "WaitingForDetach"
	hostUnreachableReason  = "HostUnreachable"
	holderMovedReason      = "HolderMoved"
	sourceBusyReason       = "SourceBusy"
)

// Entry is a ProxmoxVolume or a ProxmoxSnapshot.
type Entry interface {
	condition.Object
	Ledger() *v1alpha1.LedgerSpec
	Seen() *v1alpha1.LedgerStatus
}

// New returns an empty entry of a kind.
func New(kind string) Entry {
	if kind == SnapshotKind {
		return &v1alpha1.ProxmoxSnapshot{}
	}
	return &v1alpha1.ProxmoxVolume{}
}

// KindOf returns an entry's kind.
func KindOf(e Entry) string {
	if _, ok := e.(*v1alpha1.ProxmoxSnapshot); ok {
		return SnapshotKind
	}
	return Kind
}

// IsHolderKind reports whether a stamp of this kind is a holder's.
func IsHolderKind(kind string) bool { return kind == Kind || kind == SnapshotKind }

// List returns the volumes and then the snapshots.
func List(ctx context.Context, reader client.Reader, opts ...client.ListOption) ([]Entry, error) {
	var volumes v1alpha1.ProxmoxVolumeList
	var snapshots v1alpha1.ProxmoxSnapshotList
	for _, list := range []client.ObjectList{&volumes, &snapshots} {
		if err := reader.List(ctx, list, opts...); err != nil {
			return nil, err
		}
	}
	entries := make([]Entry, 0, len(volumes.Items)+len(snapshots.Items))
	for i := range volumes.Items {
		entries = append(entries, &volumes.Items[i])
	}
	for i := range snapshots.Items {
		entries = append(entries, &snapshots.Items[i])
	}
	return entries, nil
}

// AttachmentOf returns the VM that may have an entry's disk, or nil.
func AttachmentOf(e Entry) *v1alpha1.Attachment {
	if v, ok := e.(*v1alpha1.ProxmoxVolume); ok {
		return v.Spec.Attachment
	}
	return nil
}

// AttachedAsAsked reports whether a volume is attached to its spec.node, or to nothing if that is empty.
func AttachedAsAsked(v *v1alpha1.ProxmoxVolume) bool {
	if a := v.Spec.Attachment; a != nil {
		return a.Node == v.Spec.Node && a.State == v1alpha1.Attached
	}
	return v.Spec.Node == ""
}

// Disown takes a detached entry from its cluster.
func Disown(e Entry) {
	e.Ledger().Cluster = ""
	if v, ok := e.(*v1alpha1.ProxmoxVolume); ok {
		v.Spec.Node = ""
	}
}

// RoundUp returns the size of the disk that a request gets.
func RoundUp(bytes int64) int64 { return (bytes + sizeStep - 1) / sizeStep * sizeStep }

// Machine returns the started machine of a cluster that has a node id, or nil.
func Machine(ctx context.Context, reader client.Reader, cluster client.ObjectKey, node string) (*v1alpha1.ProxmoxMachine, error) {
	var machines v1alpha1.ProxmoxMachineList
	members := client.MatchingLabels{clusterv1.ClusterNameLabel: cluster.Name}
	if err := reader.List(ctx, &machines, client.InNamespace(cluster.Namespace), members, client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	for i := range machines.Items {
		m := &machines.Items[i]
		if m.Spec.ID == node && m.Spec.ProviderID != "" && m.Spec.Placement != nil {
			return m.DeepCopy(), nil
		}
	}
	return nil, nil
}

// Package volume keeps the ledger: each ProxmoxVolume and ProxmoxSnapshot is one disk, owned by a holder VM.
//
// Proxmox does not know who uses a disk, so the ledger must. It is written ahead of Proxmox: a VMID before the holder
// is made, an attachment before the worker gets the disk, and the working mark before a task that outlives a call.
// It is cleared behind Proxmox, and only on proof.
package volume

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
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
	// wwnPrefix starts with NAA type 3, which is for locally assigned names.
	wwnPrefix = "0x3d0"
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

// RoundUp returns the size of the disk that a request gets.
func RoundUp(bytes int64) int64 { return (bytes + sizeStep - 1) / sizeStep * sizeStep }

// WWN names a volume to the node that it is attached to.
func WWN(e Entry) string {
	sum := sha256.Sum256([]byte(e.GetNamespace() + "/" + e.GetName()))
	return fmt.Sprintf("%s%x", wwnPrefix, sum)[:len("0x")+16]
}

// Machine returns the started machine of a cluster that has a node id, or nil.
func Machine(ctx context.Context, reader client.Reader, cluster client.ObjectKey, node string) (*v1alpha1.ProxmoxMachine, error) {
	var machines v1alpha1.ProxmoxMachineList
	if err := reader.List(ctx, &machines, client.InNamespace(cluster.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, err
	}
	for i := range machines.Items {
		m := &machines.Items[i]
		if m.Spec.ID == node && m.Labels[clusterv1.ClusterNameLabel] == cluster.Name && m.Spec.ProviderID != "" && m.Spec.Placement != nil {
			return m.DeepCopy(), nil
		}
	}
	return nil, nil
}

// record is what a holder's notes say beyond the stamp. It is a stored format.
type record struct {
	Cluster string                 `json:"cluster,omitempty"`
	Claim   string                 `json:"claim,omitempty"`
	Source  *v1alpha1.LedgerSource `json:"source,omitempty"`
	Options v1alpha1.DriveOptions  `json:"options,omitzero"`
}

func recordOf(e Entry) string {
	spec := e.Ledger()
	r := record{Cluster: spec.Cluster, Claim: spec.Claim, Source: spec.Source}
	if v, ok := e.(*v1alpha1.ProxmoxVolume); ok {
		r.Options = v.Spec.Options
	}
	text, _ := json.Marshal(r) // It is plain data, and comes out as one line.
	return guest.RecordPrefix + string(text)
}

// parseRecord gives an empty record for a damaged line: the disk matters more than its description.
func parseRecord(line string) record {
	var r record
	if err := json.Unmarshal([]byte(strings.TrimPrefix(line, guest.RecordPrefix)), &r); err != nil {
		return record{}
	}
	return r
}

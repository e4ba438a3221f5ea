package csi

import (
	"context"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/protobuf/types/known/timestamppb"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/volume"
)

// CreateSnapshot returns once a full copy of the volume exists. Where that must wait for a detach, it fails with
// FailedPrecondition, and the copy is made when the time comes.
func (c *Controller) CreateSnapshot(ctx context.Context, req *spec.CreateSnapshotRequest) (*spec.CreateSnapshotResponse, error) {
	if req.GetName() == "" || req.GetSourceVolumeId() == "" {
		return nil, invalid("a snapshot needs a name and a source volume")
	}
	class, err := parseClass(req.GetParameters())
	if err != nil {
		return nil, err
	}
	if class.storage != "" || class.options != (v1alpha1.DriveOptions{Discard: true}) {
		return nil, invalid("a VolumeSnapshotClass takes no parameters: a snapshot is kept on its volume's storage")
	}
	same := func(e volume.Entry) bool { return e.Ledger().Source.Name == req.GetSourceVolumeId() }
	e, err := c.create(ctx, volume.SnapshotKind, SnapshotHandle(c.cluster, req.GetName()), same, func() (volume.Entry, error) {
		from, err := c.findSource(ctx, volume.Kind, req.GetSourceVolumeId())
		if err != nil {
			return nil, err
		}
		return &v1alpha1.ProxmoxSnapshot{Spec: v1alpha1.LedgerSpec{
			Claim: class.claim, Retain: class.retain, Storage: from.Ledger().Storage, SizeBytes: sizeOf(from),
			Source: &v1alpha1.LedgerSource{Kind: volume.Kind, Name: from.GetName()},
		}}, nil
	})
	if err != nil {
		return nil, err
	}
	return &spec.CreateSnapshotResponse{Snapshot: asSnapshot(e)}, nil
}

func asSnapshot(e volume.Entry) *spec.Snapshot {
	return &spec.Snapshot{
		SnapshotId: e.GetName(), SourceVolumeId: e.Ledger().Source.Name, SizeBytes: sizeOf(e),
		CreationTime: timestamppb.New(e.Ledger().Holder.MadeAt.Time), ReadyToUse: true,
	}
}

// DeleteSnapshot frees a snapshot. What was restored from it is unaffected.
func (c *Controller) DeleteSnapshot(ctx context.Context, req *spec.DeleteSnapshotRequest) (*spec.DeleteSnapshotResponse, error) {
	if err := c.remove(ctx, volume.SnapshotKind, req.GetSnapshotId()); err != nil {
		return nil, err
	}
	return &spec.DeleteSnapshotResponse{}, nil
}

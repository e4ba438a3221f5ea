package csi

import (
	"context"
	"slices"
	"strings"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/volume"
)

// tokenPrefix is followed by the last handle of the page before.
const tokenPrefix = "after/"

// ListVolumes lists the cluster's volumes, each with the node that may have it.
func (c *Controller) ListVolumes(ctx context.Context, req *spec.ListVolumesRequest) (*spec.ListVolumesResponse, error) {
	entries, next, err := c.page(ctx, volume.Kind, req.GetStartingToken(), req.GetMaxEntries(), func(e volume.Entry) bool { return c.sees(e, reach{}) })
	if err != nil {
		return nil, err
	}
	response := &spec.ListVolumesResponse{NextToken: next}
	for _, e := range entries {
		state := &spec.ListVolumesResponse_VolumeStatus{}
		if a := volume.AttachmentOf(e); a != nil {
			state.PublishedNodeIds = []string{a.Node}
		}
		response.Entries = append(response.Entries, &spec.ListVolumesResponse_Entry{Volume: &spec.Volume{VolumeId: e.GetName(), CapacityBytes: sizeOf(e)}, Status: state})
	}
	return response, nil
}

// ListSnapshots lists the cluster's finished snapshots. A released one is found only by its handle.
func (c *Controller) ListSnapshots(ctx context.Context, req *spec.ListSnapshotsRequest) (*spec.ListSnapshotsResponse, error) {
	handle, source := req.GetSnapshotId(), req.GetSourceVolumeId()
	entries, next, err := c.page(ctx, volume.SnapshotKind, req.GetStartingToken(), req.GetMaxEntries(), func(e volume.Entry) bool {
		return c.sees(e, reach{released: handle != ""}) && (handle == "" || handle == e.GetName()) && (source == "" || source == e.Ledger().Source.Name)
	})
	if err != nil {
		return nil, err
	}
	response := &spec.ListSnapshotsResponse{NextToken: next}
	for _, e := range entries {
		response.Entries = append(response.Entries, &spec.ListSnapshotsResponse_Entry{Snapshot: asSnapshot(e)})
	}
	return response, nil
}

func (c *Controller) page(ctx context.Context, kind, token string, most int32, wanted func(volume.Entry) bool) (entries []volume.Entry, next string, err error) {
	after, ok := strings.CutPrefix(token, tokenPrefix)
	switch {
	case most < 0:
		return nil, "", invalid("max_entries cannot be negative")
	case token != "" && !ok:
		return nil, "", status.Errorf(codes.Aborted, "%q is not a token of this driver", token)
	}
	if entries, err = volume.List(ctx, c.service.Client, client.InNamespace(c.cluster.Namespace), client.UnsafeDisableDeepCopy); err != nil {
		return nil, "", asStatus(err)
	}
	entries = slices.DeleteFunc(entries, func(e volume.Entry) bool {
		return volume.KindOf(e) != kind || !e.Ledger().Made() || e.GetName() <= after || !wanted(e)
	})
	slices.SortFunc(entries, func(a, b volume.Entry) int { return strings.Compare(a.GetName(), b.GetName()) })
	if most > 0 && len(entries) > int(most) {
		entries = entries[:most]
		next = tokenPrefix + entries[most-1].GetName()
	}
	return entries, next, nil
}

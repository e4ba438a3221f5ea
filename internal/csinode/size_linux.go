package csinode

import (
	"context"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

func volumeAt(path string) (*mount, error) {
	m, err := mountAt(path)
	if err == nil && m == nil {
		return nil, status.Errorf(codes.NotFound, "nothing is mounted at %s", path)
	}
	return m, err
}

// NodeExpandVolume follows a growth of the disk.
func (p *plugin) NodeExpandVolume(ctx context.Context, req *spec.NodeExpandVolumeRequest) (*spec.NodeExpandVolumeResponse, error) {
	if err := needs(req.GetVolumeId(), req.GetVolumePath()); err != nil {
		return nil, err
	}
	response := &spec.NodeExpandVolumeResponse{}
	return response, p.exclusively(ctx, req.GetVolumeId(), func(ctx context.Context, _ *operation) error {
		path := req.GetVolumePath()
		m, err := volumeAt(path)
		if err != nil {
			return err
		}
		d, err := p.diskNumbered(m.device)
		if err != nil {
			return err
		}
		if response.CapacityBytes, err = d.awaitSize(ctx, req.GetCapacityRange().GetRequiredBytes()); err != nil || m.raw {
			return err
		}
		// The pod's mount may be read-only where the staged one is not.
		if staged, _ := mountAt(req.GetStagingTargetPath()); staged != nil && staged.device == m.device {
			path, m = req.GetStagingTargetPath(), staged
		}
		if m.readOnly() {
			return status.Error(codes.FailedPrecondition, "a file system that is mounted read-only cannot grow")
		}
		return grow(ctx, d, path)
	})
}

// NodeGetVolumeStats knows only the size of a raw volume.
func (p *plugin) NodeGetVolumeStats(_ context.Context, req *spec.NodeGetVolumeStatsRequest) (*spec.NodeGetVolumeStatsResponse, error) {
	if err := needs(req.GetVolumeId(), req.GetVolumePath()); err != nil {
		return nil, err
	}
	m, err := volumeAt(req.GetVolumePath())
	if err != nil {
		return nil, withCode(req.GetVolumeId(), err)
	}
	if m.raw {
		size, err := sizeOf(req.GetVolumePath())
		return &spec.NodeGetVolumeStatsResponse{Usage: []*spec.VolumeUsage{{Unit: spec.VolumeUsage_BYTES, Total: size}}}, withCode(req.GetVolumeId(), err)
	}
	u := m.usage
	return &spec.NodeGetVolumeStatsResponse{Usage: []*spec.VolumeUsage{
		{Unit: spec.VolumeUsage_BYTES, Total: int64(u.Blocks) * u.Bsize, Available: int64(u.Bavail) * u.Bsize, Used: int64(u.Blocks-u.Bfree) * u.Bsize},
		{Unit: spec.VolumeUsage_INODES, Total: int64(u.Files), Available: int64(u.Ffree), Used: int64(u.Files - u.Ffree)},
	}}, nil
}

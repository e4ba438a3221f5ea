package csinode

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// NodePublishVolume gives one pod the staged file system, or the disk's device file.
func (p *plugin) NodePublishVolume(ctx context.Context, req *spec.NodePublishVolumeRequest) (*spec.NodePublishVolumeResponse, error) {
	if err := needs(req.GetVolumeId(), req.GetTargetPath()); err != nil {
		return nil, err
	}
	return &spec.NodePublishVolumeResponse{}, p.exclusively(ctx, req.GetVolumeId(), func(ctx context.Context, _ *operation) error {
		capability, target := req.GetVolumeCapability(), req.GetTargetPath()
		d, wwn, err := p.diskFor(ctx, capability, req.GetPublishContext())
		if err != nil {
			return err
		}
		source, raw, readOnly := d.path, capability.GetBlock() != nil, req.GetReadonly() || readerOnly(capability)
		if raw {
			// A read-only mount of a device file does not keep a pod from writing to the device.
			if err := unmark(d, wwn); err != nil {
				return err
			}
		} else {
			// Without this check a pod could write to the node's own disk, and think its data safe.
			source = req.GetStagingTargetPath()
			staged, err := mountAt(source)
			if err != nil {
				return err
			}
			if staged == nil || staged.device != d.number {
				return status.Errorf(codes.FailedPrecondition, "%s is not staged at %q", d.path, source)
			}
			readOnly = readOnly || staged.readOnly()
		}
		switch published, err := mountAt(target); {
		case err != nil:
			return err
		case published == nil:
		case published.device == d.number && published.raw == raw && published.readOnly() == readOnly:
			return nil
		default:
			return status.Errorf(codes.AlreadyExists, "%s holds another disk, or this one in another mode", target)
		}
		if err := makeTarget(target, raw); err != nil {
			return err
		}
		return bind(source, target, readOnly)
	})
}

func makeTarget(path string, raw bool) error {
	if !raw {
		return os.MkdirAll(path, 0o750)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}

// NodeUnpublishVolume removes the target only if it is empty, so it can never delete data.
func (p *plugin) NodeUnpublishVolume(ctx context.Context, req *spec.NodeUnpublishVolumeRequest) (*spec.NodeUnpublishVolumeResponse, error) {
	if err := needs(req.GetVolumeId(), req.GetTargetPath()); err != nil {
		return nil, err
	}
	return &spec.NodeUnpublishVolumeResponse{}, p.exclusively(ctx, req.GetVolumeId(), func(context.Context, *operation) error {
		if err := unmount(req.GetTargetPath()); err != nil {
			return err
		}
		if err := os.Remove(req.GetTargetPath()); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
}

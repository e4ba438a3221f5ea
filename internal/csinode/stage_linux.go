package csinode

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"golang.org/x/sys/unix"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// NodeStageVolume mounts a volume's file system, once for all of the node's pods.
func (p *plugin) NodeStageVolume(ctx context.Context, req *spec.NodeStageVolumeRequest) (*spec.NodeStageVolumeResponse, error) {
	if err := needs(req.GetVolumeId(), req.GetStagingTargetPath()); err != nil {
		return nil, err
	}
	return &spec.NodeStageVolumeResponse{}, p.exclusively(ctx, req.GetVolumeId(), func(ctx context.Context, op *operation) error {
		capability := req.GetVolumeCapability()
		d, wwn, err := p.diskFor(ctx, capability, req.GetPublishContext())
		if err != nil || capability.GetBlock() != nil {
			return err
		}
		path := req.GetStagingTargetPath()
		staged, err := mountAt(path)
		if err == nil && staged == nil {
			if err = mountDisk(ctx, op, d, wwn, path, capability); err == nil {
				staged, err = mountAt(path)
			}
		}
		switch {
		case err != nil:
			return err
		case staged == nil || staged.device != d.number:
			return status.Errorf(codes.AlreadyExists, "something other than %s is mounted at %s", d.path, path)
		case staged.readOnly():
			return nil
		}
		// A restore or a clone may be larger than its source, and nobody asks for that growth.
		return grow(ctx, d, path)
	})
}

// diskFor checks what a call asks of a disk, and waits for that disk.
func (p *plugin) diskFor(ctx context.Context, capability *spec.VolumeCapability, publishContext map[string]string) (d disk, wwn string, err error) {
	if err = checkCapability(capability); err == nil {
		wwn, err = wwnIn(publishContext)
	}
	if err == nil {
		d, err = p.awaitDisk(ctx, wwn)
	}
	return d, wwn, err
}

func checkCapability(capability *spec.VolumeCapability) error {
	switch kind := capability.GetMount().GetFsType(); {
	case capability.GetAccessType() == nil:
		return status.Error(codes.InvalidArgument, "the call needs a volume capability")
	case kind != "" && kind != ext4 && kind != xfs:
		return status.Errorf(codes.InvalidArgument, "fsType %.40q is not supported; use ext4 or xfs", kind)
	}
	return nil
}

func readerOnly(capability *spec.VolumeCapability) bool {
	mode := capability.GetAccessMode().GetMode()
	return mode == spec.VolumeCapability_AccessMode_SINGLE_NODE_READER_ONLY || mode == spec.VolumeCapability_AccessMode_MULTI_NODE_READER_ONLY
}

func mountDisk(ctx context.Context, op *operation, d disk, wwn, path string, capability *spec.VolumeCapability) error {
	flags, data := splitOptions(capability.GetMount().GetMountFlags())
	readOnly, err := d.readOnly()
	if err != nil {
		return err
	}
	if readOnly = readOnly || readerOnly(capability) || flags&unix.MS_RDONLY != 0; readOnly {
		flags |= unix.MS_RDONLY
	}
	kind, err := ensureFilesystem(ctx, op, d, wwn, capability.GetMount().GetFsType(), readOnly)
	if err != nil {
		return err
	}
	options := strings.Join(data, ",")
	switch {
	case kind == xfs:
		data = append(data, "nouuid") // A copy has its source's UUID, and XFS would refuse the second of them.
	case !readOnly && !d.inUse():
		if err := prepareExt4(ctx, op, d); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(path, 0o750); err != nil {
		return err
	}
	err = unix.Mount(d.path, path, kind, flags, strings.Join(data, ","))
	if errors.Is(err, unix.EINVAL) && options != "" {
		return status.Errorf(codes.InvalidArgument, "%s refuses to mount with the options %q; check the mountOptions of the PersistentVolume and its class", kind, options)
	}
	if err != nil {
		return fmt.Errorf("mounting %s as %s: %w", d.path, kind, err)
	}
	return nil
}

// NodeUnstageVolume leaves the directory, which is the kubelet's.
func (p *plugin) NodeUnstageVolume(ctx context.Context, req *spec.NodeUnstageVolumeRequest) (*spec.NodeUnstageVolumeResponse, error) {
	if err := needs(req.GetVolumeId(), req.GetStagingTargetPath()); err != nil {
		return nil, err
	}
	return &spec.NodeUnstageVolumeResponse{}, p.exclusively(ctx, req.GetVolumeId(), func(context.Context, *operation) error {
		flush(req.GetStagingTargetPath())
		return unmount(req.GetStagingTargetPath())
	})
}

package csinode

import (
	"context"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

func ext4IsShort(d disk) (bool, error) {
	head, err := d.read(0, headBytes)
	if err != nil {
		return false, err
	}
	size, err := sizeOf(d.path)
	// ext4 leaves out a last block group that would be too small for its own tables.
	const slack = 8 << 20
	return ext4Bytes(head)+slack < uint64(size), err
}

func mayGrowMountedExt4() bool {
	var sets [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &sets[0])
	return err != nil || sets[0].Effective&(1<<unix.CAP_SYS_RESOURCE) != 0
}

// grow makes the file system that is mounted at path fill its disk.
func grow(ctx context.Context, d disk, path string) error {
	var stat unix.Statfs_t
	if err := unix.Statfs(path, &stat); err != nil {
		return err
	}
	if stat.Type == unix.XFS_SUPER_MAGIC {
		return growXFS(d, path)
	}
	if short, err := ext4IsShort(d); err != nil || !short {
		return err
	}
	if !mayGrowMountedExt4() {
		return status.Error(codes.FailedPrecondition, "ext4 cannot grow while mounted, since the plugin lacks CAP_SYS_RESOURCE; restart the pod")
	}
	return run(ctx, growExt4, d.path)
}

// growXFS makes the two calls that xfs_growfs would, as linux/fs/xfs/libxfs/xfs_fs.h declares them.
func growXFS(d disk, path string) error {
	const getGeometry, growData = 0x80705864, 0x4010586e // XFS_IOC_FSGEOMETRY_V1, XFS_IOC_FSGROWFSDATA
	size, err := sizeOf(d.path)
	if err != nil {
		return err
	}
	root, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	var geometry struct {
		blockSize    uint32
		_            [6]uint32
		inodePercent uint32
		blocks       uint64
		_            [72]byte
	}
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, root.Fd(), getGeometry, uintptr(unsafe.Pointer(&geometry))); errno != 0 {
		return fmt.Errorf("reading the size of xfs: %w", errno)
	}
	request := struct {
		blocks          uint64
		inodePercent, _ uint32
	}{blocks: uint64(size) / uint64(geometry.blockSize), inodePercent: geometry.inodePercent}
	if request.blocks <= geometry.blocks {
		return nil
	}
	if _, _, errno := unix.Syscall(unix.SYS_IOCTL, root.Fd(), growData, uintptr(unsafe.Pointer(&request))); errno != 0 {
		return fmt.Errorf("growing xfs: %w", errno)
	}
	return nil
}

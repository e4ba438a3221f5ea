package csinode

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// The mark is on a disk from when it was found blank until it is formatted. Whatever else is on a marked disk comes
// from a format that was cut short, on this node or another. Neither mkfs writes at its place. Nothing else may
// write to a marked disk, or a damaged superblock would get its data formatted.
const (
	mark        = "Moorage found this disk blank and is formatting it. WWN "
	markFromEnd = 1 << 20
)

// ensureFilesystem returns the disk's file system, which it makes if the disk is blank. With none wanted, either will do.
func ensureFilesystem(ctx context.Context, op *operation, d disk, wwn, wanted string, readOnly bool) (string, error) {
	head, err := d.read(0, headBytes)
	if err != nil {
		return "", err
	}
	switch found := recognise(head); {
	case found != "" && wanted != "" && found != wanted:
		return "", status.Errorf(codes.FailedPrecondition, "the disk holds %s, not %s, so it is not formatted; use a class or a PersistentVolume with fsType %[1]s", found, wanted)
	case found != "" && readOnly:
		return found, nil
	case found != "":
		return found, unmark(d, wwn)
	case partitioned(head):
		return "", refusal("a partition table or a boot sector")
	case readOnly:
		return "", status.Error(codes.FailedPrecondition, "the disk has no file system, and a read-only volume is not formatted")
	}
	wanted = cmp.Or(wanted, ext4)
	return wanted, format(ctx, op, d, wwn, wanted)
}

func format(ctx context.Context, op *operation, d disk, wwn, kind string) error {
	// Discarding would drop the mark, and a blank disk has nothing to discard.
	command := []string{mkfsExt4, "-q", "-F", "-b", "4096", "-m", "0", "-E", "nodiscard", d.path}
	if kind == xfs {
		command = []string{mkfsXFS, "-q", "-f", "-K", d.path}
	}
	if _, err := exec.LookPath(command[0]); err != nil {
		return status.Error(codes.FailedPrecondition, missing(command[0]))
	}
	place, marked, err := findMark(d, wwn)
	if err != nil {
		return err
	}
	if !marked {
		if err := requireBlank(ctx, op, d); err != nil {
			return err
		}
		if err := d.write(place, []byte(mark+wwn)); err != nil {
			return err
		}
	}
	op.report("formatting the disk")
	if err := run(ctx, command[0], command[1:]...); err != nil {
		return err
	}
	return unmark(d, wwn)
}

func findMark(d disk, wwn string) (place int64, marked bool, err error) {
	size, err := sizeOf(d.path)
	if err != nil {
		return 0, false, err
	}
	place = max(0, size-markFromEnd)
	found, err := d.read(place, len(mark+wwn))
	return place, string(found) == mark+wwn, err
}

// unmark returns once the disk has no mark, or cannot be written to.
func unmark(d disk, wwn string) error {
	place, marked, err := findMark(d, wwn)
	if err != nil || !marked {
		return err
	}
	if readOnly, err := d.readOnly(); err != nil || readOnly {
		return err
	}
	return d.write(place, make([]byte, len(mark+wwn)))
}

// prepareExt4 repairs what is safe to repair, as a boot would. XFS does that as it mounts.
func prepareExt4(ctx context.Context, op *operation, d disk) error {
	short, err := ext4IsShort(d)
	if err != nil {
		return err
	}
	// Growing while mounted is journalled, so it is preferred wherever the kernel allows it.
	growNow := short && !mayGrowMountedExt4()
	flags := "-p"
	if growNow {
		flags = "-pf"
	}
	op.report("checking the file system")
	err = run(ctx, checkExt4, flags, d.path)
	const repaired = 1
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == repaired {
		err = nil
	}
	if err != nil || !growNow {
		return err
	}
	op.report("growing the file system")
	return run(ctx, growExt4, d.path)
}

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

func run(ctx context.Context, program string, args ...string) error {
	output, err := exec.CommandContext(ctx, program, args...).CombinedOutput()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return status.Error(codes.FailedPrecondition, missing(program))
	case err != nil:
		return fmt.Errorf("%s: %w: %.1000s", program, err, strings.Join(strings.Fields(string(output)), " "))
	}
	return nil
}

func missing(program string) string {
	return fmt.Sprintf("Moorage's image has no %s; ask the operator to install %s where the image is built, and to restart Moorage or push the image again",
		program, PackageOf(program))
}

package csinode

import (
	"cmp"
	"context"
	"errors"
	"os/exec"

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

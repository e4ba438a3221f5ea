package csinode

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"golang.org/x/sys/unix"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/util/wait"

	"moorage.dev/moorage/internal/csi"
)

// A guest learns of a hot-plug or a growth a moment after Proxmox has reported it.
const (
	hotplugPatience = 10 * time.Second
	hotplugInterval = 50 * time.Millisecond
)

var wwnPattern = regexp.MustCompile(`^(?:0x)?([0-9a-f]{16})$`)

// A disk is a whole SCSI disk of this machine.
type disk struct {
	// path is in /dev, and sys is its SCSI device's directory.
	path, sys string
	number    uint64
}

// disks leaves out one that is just coming or going.
func (p *plugin) disks() ([]disk, error) {
	entries, err := os.ReadDir(filepath.Join(p.SysRoot, "block"))
	var disks []disk
	for _, entry := range entries {
		d := disk{path: "/dev/" + entry.Name(), sys: filepath.Join(p.SysRoot, "block", entry.Name(), "device")}
		var stat unix.Stat_t
		if unix.Stat(d.path, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFBLK {
			d.number = stat.Rdev
			disks = append(disks, d)
		}
	}
	return disks, err
}

// wwnIn returns the hexadecimal digits of the WWN that the controller gave the disk.
func wwnIn(publishContext map[string]string) (string, error) {
	match := wwnPattern.FindStringSubmatch(strings.ToLower(publishContext[csi.WWNKey]))
	if match == nil {
		return "", status.Errorf(codes.InvalidArgument, "the attachment has %s %.40q, which is not 16 hexadecimal digits", csi.WWNKey, publishContext[csi.WWNKey])
	}
	return match[1], nil
}

// awaitDisk finds the one disk with a WWN.
func (p *plugin) awaitDisk(ctx context.Context, wwn string) (disk, error) {
	var found []disk
	err := wait.PollUntilContextTimeout(ctx, hotplugInterval, hotplugPatience, true, func(context.Context) (bool, error) {
		disks, err := p.disks()
		for _, d := range disks {
			if !d.has(wwn) {
				continue
			}
			// The kernel remembers a slot's WWN, and another disk may have taken that slot since.
			if err := d.rescan(); err != nil {
				return false, err
			}
			if d.has(wwn) {
				found = append(found, d)
			}
		}
		return len(found) > 0, err
	})
	switch {
	case wait.Interrupted(err):
		return disk{}, status.Errorf(codes.NotFound, "no disk with WWN 0x%s has appeared after %s; check that the guest has the virtio_scsi driver, and PCI hot-plug", wwn, hotplugPatience)
	case err != nil:
		return disk{}, err
	case len(found) > 1:
		return disk{}, status.Errorf(codes.FailedPrecondition, "both %s and %s have WWN 0x%s; ask the operator to look at this VM's disks", found[0].path, found[1].path, wwn)
	}
	return found[0], nil
}

// diskNumbered finds the disk behind a mount.
func (p *plugin) diskNumbered(number uint64) (disk, error) {
	disks, err := p.disks()
	for _, d := range disks {
		if d.number == number {
			return d, nil
		}
	}
	if err != nil {
		return disk{}, err
	}
	return disk{}, status.Errorf(codes.NotFound, "device %d:%d is not an attached disk", unix.Major(number), unix.Minor(number))
}

func (d disk) has(wwn string) bool {
	id, err := os.ReadFile(filepath.Join(d.sys, "wwid"))
	return err == nil && strings.EqualFold(strings.TrimSpace(string(id)), "naa."+wwn)
}

// rescan makes the kernel ask the disk for its identity and size again.
func (d disk) rescan() error {
	file, err := os.OpenFile(filepath.Join(d.sys, "rescan"), os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("rescanning %s: %w", d.path, err)
	}
	_, err = file.WriteString("1")
	return errors.Join(err, file.Close())
}

// awaitSize returns the disk's size once that is at least the given one.
func (d disk) awaitSize(ctx context.Context, least int64) (size int64, err error) {
	err = wait.PollUntilContextTimeout(ctx, 10*hotplugInterval, hotplugPatience, true, func(context.Context) (bool, error) {
		if err := d.rescan(); err != nil {
			return false, err
		}
		size, err = sizeOf(d.path)
		return size >= least, err
	})
	if wait.Interrupted(err) {
		return 0, status.Errorf(codes.Unavailable, "%s still has %d bytes, not %d", d.path, size, least)
	}
	return size, err
}

func (d disk) readOnly() (bool, error) {
	file, err := os.Open(d.path)
	if err != nil {
		return false, err
	}
	flag, err := unix.IoctlGetUint32(int(file.Fd()), unix.BLKROGET)
	return flag != 0, errors.Join(err, file.Close())
}

func sizeOf(device string) (int64, error) {
	file, err := os.Open(device)
	if err != nil {
		return 0, err
	}
	size, err := file.Seek(0, io.SeekEnd)
	return size, errors.Join(err, file.Close())
}

func (d disk) read(offset int64, length int) ([]byte, error) {
	file, err := os.Open(d.path)
	if err != nil {
		return nil, err
	}
	data := make([]byte, length)
	_, err = file.ReadAt(data, offset)
	return data, errors.Join(err, file.Close())
}

// write refuses a disk that is mounted, and returns once the data is on it.
func (d disk) write(offset int64, data []byte) error {
	file, err := os.OpenFile(d.path, os.O_WRONLY|os.O_EXCL, 0)
	if err != nil {
		return err
	}
	_, err = file.WriteAt(data, offset)
	return errors.Join(err, file.Sync(), file.Close())
}

// inUse reports whether the disk is still mounted somewhere, as in a container that has a private copy of the mount.
func (d disk) inUse() bool {
	file, err := os.OpenFile(d.path, os.O_RDONLY|os.O_EXCL, 0)
	if err == nil {
		_ = file.Close()
	}
	return errors.Is(err, unix.EBUSY)
}

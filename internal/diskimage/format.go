package diskimage

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strings"
)

const (
	raw        = "raw"
	sectorSize = 512
	qcow2Magic = "QFI\xfb"
	xzMagic    = "\xfd7zXZ\x00"
	zstdMagic  = "\x28\xb5\x2f\xfd"
	gzipMagic  = "\x1f\x8b\x08"
)

// unsupported lists what would otherwise be taken for a raw disk and never boot.
var unsupported = []struct {
	offset      int
	magic, name string
}{
	{32769, "CD001", "an ISO image, which is an installer and not a disk"},
	{0, "# Disk DescriptorFile", "a vmdk descriptor, whose data is in other files"},
	{0, "COWD", "a VMFS sparse disk"},
	{0, "vhdxfile", "a VHDX disk"},
	{0, "conectix", "a VHD disk"},
	{64, "\x7f\x10\xda\xbe", "a VDI disk"},
	{0, "QED\x00", "a QED disk"},
	{0, "hsqs", "a squashfs file system"},
	{0, "BZh", "compressed with bzip2"},
	{0, "PK\x03\x04", "a zip archive"},
	{0, xzMagic, "compressed inside its outer packing"},
	{0, zstdMagic, "compressed inside its outer packing"},
	{0, gzipMagic, "compressed inside its outer packing"},
}

// identify returns a disk's format and, unless that is raw, its virtual size.
func identify(disk stream) (format string, size uint64, err error) {
	switch {
	case len(disk.head) == 0:
		return "", 0, errors.New("the file is empty; check the URL")
	case disk.has(0, qcow2Magic):
		size, err = inspectQCOW2(disk.head)
		return QCOW2, size, err
	case disk.has(0, "KDMV"):
		size, err = inspectVMDK(disk.head)
		return VMDK, size, err
	}
	for _, other := range unsupported {
		if disk.has(other.offset, other.magic) {
			return "", 0, fmt.Errorf("the file is %s; use a qcow2 or raw disk, plain or compressed with xz, zstd or gzip", other.name)
		}
	}
	kind := http.DetectContentType(bytes.TrimPrefix(disk.head, []byte("\xef\xbb\xbf")))
	if strings.HasPrefix(kind, "text/html") || strings.HasPrefix(kind, "text/xml") {
		return "", 0, errors.New("the file is an HTML or XML page, not a disk; use the direct link to the image, one that needs no login")
	}
	return raw, 0, nil
}

// A disk that names another file would have the host read that file, any file, into a guest.
func errNotStandalone(format, reference string) error {
	return fmt.Errorf("the %s disk names a %s; flatten it with qemu-img convert", format, reference)
}

func inspectQCOW2(head []byte) (uint64, error) {
	const externalDataFile = 1 << 2
	var h qcow2Header
	if _, err := binary.Decode(head, binary.BigEndian, &h); err != nil || h.Size == 0 {
		return 0, errors.New("the qcow2 disk is empty or cut short")
	}
	switch {
	case h.Version != 2 && h.Version != 3:
		return 0, fmt.Errorf("qcow version %d is not supported; convert the disk with qemu-img", h.Version)
	case h.BackingFileOffset != 0:
		return 0, errNotStandalone(QCOW2, "backing file")
	case h.Version == 3 && h.IncompatibleFeatures&externalDataFile != 0:
		return 0, errNotStandalone(QCOW2, "data file")
	case h.CryptMethod != 0:
		return 0, errors.New("the qcow2 disk is encrypted; publish it without encryption")
	}
	return h.Size, nil
}

// vmdkHeader starts a sparse extent. Sizes and offsets are in sectors.
type vmdkHeader struct {
	Magic, Version, Flags            uint32
	Capacity, GrainSize              uint64
	DescriptorOffset, DescriptorSize uint64
}

func inspectVMDK(head []byte) (uint64, error) {
	var h vmdkHeader
	if _, err := binary.Decode(head, binary.LittleEndian, &h); err != nil || len(head) < 2*sectorSize {
		return 0, errors.New("the vmdk disk is cut short")
	}
	// QEMU looks for a parent in the 20 sectors after the header, wherever the descriptor claims to be.
	descriptor := head[sectorSize:min(len(head), 21*sectorSize)]
	standalone := bytes.Contains(descriptor, []byte(`"monolithicSparse"`)) || bytes.Contains(descriptor, []byte(`"streamOptimized"`))
	switch {
	case bytes.Contains(descriptor, []byte("parentFileNameHint")):
		return 0, errNotStandalone(VMDK, "backing file")
	// With no capacity of its own, QEMU opens the extents that the descriptor lists.
	case h.Capacity == 0 || h.DescriptorOffset != 1 || !standalone:
		return 0, errNotStandalone(VMDK, "data file, or is one of several")
	}
	return min(h.Capacity, math.MaxUint64/sectorSize) * sectorSize, nil
}

package csi

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/volume"
)

const (
	defaultBytes = 1 << 30
	maxBytes     = 64 << 40
	// maxClaimBytes fits a namespace and a name.
	maxClaimBytes = 317
)

// class is what a call's parameters ask for.
type class struct {
	storage, claim string
	retain         bool
	options        v1alpha1.DriveOptions
}

func parseClass(parameters map[string]string) (class, error) {
	c := class{options: v1alpha1.DriveOptions{Discard: true}}
	flags := map[string]*bool{DiscardParameter: &c.options.Discard, SSDParameter: &c.options.SSD, RetainParameter: &c.retain}
	limits := map[string]*int32{
		ReadIOPSParameter: &c.options.ReadIOPS, WriteIOPSParameter: &c.options.WriteIOPS,
		ReadMBpsParameter: &c.options.ReadMBps, WriteMBpsParameter: &c.options.WriteMBps,
	}
	for _, key := range slices.Sorted(maps.Keys(parameters)) {
		switch value := parameters[key]; {
		case key == StorageParameter:
			c.storage = value
		case key == CacheParameter:
			// Proxmox's unsafe ignores flushes, so that not even a snapshot would be of one instant.
			if !slices.Contains([]string{"none", "directsync", "writethrough", "writeback"}, value) {
				return c, invalid("parameter %s is %q; use none, directsync, writethrough or writeback", key, value)
			}
			c.options.Cache = value
		case flags[key] != nil:
			if value != "true" && value != "false" {
				return c, invalid("parameter %s is %q; use true or false", key, value)
			}
			*flags[key] = value == "true"
		case limits[key] != nil:
			limit, err := strconv.ParseUint(value, 10, 31)
			if err != nil {
				return c, invalid("parameter %s is %q; use a whole number, or 0 for no limit", key, value)
			}
			*limits[key] = int32(limit)
		case !strings.HasPrefix(key, "csi.storage.k8s.io/"):
			return c, invalid("parameter %q is unknown; a class may have storage, cache, discard, ssd, readIOPS, writeIOPS, readMBps and writeMBps", key)
		}
	}
	if name := cmp.Or(parameters[ClaimNameParameter], parameters[SnapshotNameParameter]); name != "" {
		claim := cmp.Or(parameters[ClaimNamespaceParameter], parameters[SnapshotNamespaceParameter]) + "/" + name
		c.claim = strings.ToValidUTF8(claim[:min(len(claim), maxClaimBytes)], "")
	}
	return c, nil
}

// unsupported says why a volume cannot be used in one of these ways, or nothing if it can.
func unsupported(capabilities ...*spec.VolumeCapability) string {
	for _, capability := range capabilities {
		switch capability.GetAccessMode().GetMode() {
		case spec.VolumeCapability_AccessMode_SINGLE_NODE_WRITER, spec.VolumeCapability_AccessMode_SINGLE_NODE_READER_ONLY,
			spec.VolumeCapability_AccessMode_SINGLE_NODE_SINGLE_WRITER, spec.VolumeCapability_AccessMode_SINGLE_NODE_MULTI_WRITER:
		case spec.VolumeCapability_AccessMode_UNKNOWN:
			return "the access mode is missing"
		default:
			return "ReadWriteMany and ReadOnlyMany are not supported, since a volume is a disk of one VM at a time; use ReadWriteOnce or ReadWriteOncePod"
		}
		if fsType := capability.GetMount().GetFsType(); !slices.Contains([]string{"", "ext4", "xfs"}, fsType) {
			return "file system " + strconv.Quote(fsType) + " is not supported; use ext4 or xfs"
		}
	}
	return ""
}

// sizeFor returns the size of a disk within a range. It is fallback if the range has no lower end.
func sizeFor(r *spec.CapacityRange, fallback int64) (int64, error) {
	required, limit := r.GetRequiredBytes(), r.GetLimitBytes()
	switch {
	case required < 0 || limit < 0:
		return 0, invalid("a size cannot be negative")
	case required > maxBytes:
		return 0, status.Errorf(codes.OutOfRange, "a volume has at most %d TiB", maxBytes>>40)
	case required == 0 && limit > 0:
		step := volume.RoundUp(1)
		required = max(min(fallback, limit/step*step), step)
	}
	bytes := volume.RoundUp(cmp.Or(required, fallback))
	if limit > 0 && bytes > limit {
		return 0, status.Errorf(codes.OutOfRange, "sizes are multiples of 4 MiB, and %d bytes is above the limit of %d", bytes, limit)
	}
	return bytes, nil
}

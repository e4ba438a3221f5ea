package proxmox

import (
	"context"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// ownerPattern matches Proxmox's own disk names, and LINSTOR's. The last match is a linked clone's own name.
var ownerPattern = regexp.MustCompile(`[:/](?:(?:vm|base|subvol|basevol)-(\d{1,9})-[^/]*|pm-[0-9a-f]{8}_(\d{1,9}))$`)

// DiskOwner returns the VMID that a volume id bears, or 0. That VM's destruction deletes the disk, and no other's does.
func DiskOwner(volumeID string) int {
	match := ownerPattern.FindStringSubmatch(volumeID)
	if match == nil {
		return 0
	}
	vmid, _ := strconv.Atoi(match[1] + match[2]) // At most nine digits.
	return vmid
}

// DiskStorage returns the storage in a volume id.
func DiskStorage(volumeID string) string {
	storage, _, _ := strings.Cut(volumeID, ":")
	return storage
}

// DiskOf returns the volume id in a drive's property string.
func DiskOf(drive string) string {
	properties := ParseProperties(drive)
	return properties[""] + properties["file"] + properties["volume"]
}

// DiskSize returns the size in a drive's property string, or 0 if that does not say.
func DiskSize(drive string) int64 {
	size, _ := ParseSize(ParseProperties(drive)["size"])
	return size
}

// NewDisk is the volume id that asks for an empty disk.
func NewDisk(storage string, bytes int64) string {
	return storage + ":" + strconv.FormatFloat(float64(bytes)/(1<<30), 'f', -1, 64)
}

// Resize grows a disk to a size, which makes it safe to repeat.
func (c *Client) Resize(ctx context.Context, vm VM, disk string, mebibytes int64, digest string) error {
	params := url.Values{"disk": {disk}, "size": {strconv.FormatInt(mebibytes, 10) + "M"}, "digest": {digest}}
	return c.run(ctx, request{method: http.MethodPut, path: vm.path("resize"), params: params})
}

// Slot is where a guest has a disk, or is to get one, by the configuration with this digest.
type Slot struct {
	VM
	Key, Digest string
}

// HandOver gives a stopped guest's disk to another guest of its kind on the same host. That renames it, and copies nothing.
func (c *Client) HandOver(ctx context.Context, from, to Slot) error {
	noun := "disk"
	if from.Container {
		noun = "volume"
	}
	return c.run(ctx, request{method: http.MethodPost, path: from.path("move_" + noun), params: url.Values{
		noun: {from.Key}, "digest": {from.Digest}, "target-vmid": {strconv.Itoa(to.ID)}, "target-" + noun: {to.Key}, "target-digest": {to.Digest},
	}})
}

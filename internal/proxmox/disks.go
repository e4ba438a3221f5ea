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

// NewDisk is the volume id that asks for an empty disk.
func NewDisk(storage string, bytes int64) string {
	return storage + ":" + strconv.FormatFloat(float64(bytes)/(1<<30), 'f', -1, 64)
}

// Pending reads what a VM has now, and the changes that have not taken effect. A pending deletion has an empty value.
func (c *Client) Pending(ctx context.Context, vm VM) (current, pending Config, err error) {
	entries, err := get[[]struct {
		Key     string `json:"key"`
		Value   *Text  `json:"value"`
		Pending *Text  `json:"pending"`
		Delete  Int    `json:"delete"`
	}](ctx, c, vm.path("pending"), nil)
	if err != nil {
		return nil, nil, err
	}
	current, pending = Config{}, Config{}
	for _, entry := range entries {
		if entry.Value != nil {
			current[entry.Key] = string(*entry.Value)
		}
		if entry.Pending != nil {
			pending[entry.Key] = string(*entry.Pending)
		} else if entry.Delete != 0 {
			pending[entry.Key] = ""
		}
	}
	return current, pending, nil
}

// Set is Configure without a task, for changes that allocate nothing.
func (c *Client) Set(ctx context.Context, vm VM, changes Config) error {
	return c.write(ctx, http.MethodPut, vm.path("config"), changes.params())
}

// Snapshot takes a snapshot of a VM's disks.
func (c *Client) Snapshot(ctx context.Context, vm VM, name string) error {
	return c.run(ctx, request{method: http.MethodPost, path: vm.path("snapshot"), params: url.Values{"snapname": {name}}})
}

// DeleteSnapshot removes a snapshot.
func (c *Client) DeleteSnapshot(ctx context.Context, vm VM, name string) error {
	return c.run(ctx, request{method: http.MethodDelete, path: vm.path("snapshot", name)})
}

// CopyRaw makes a full clone with raw disks on the source's host: of a snapshot, or of the VM as it is if that is empty.
func (c *Client) CopyRaw(ctx context.Context, source VM, snapshot string, clone Clone) error {
	params := url.Values{
		"newid": {strconv.Itoa(clone.Target.ID)}, "pool": {clone.Pool}, "name": {clone.Name}, "description": {clone.Description},
		"full": {"1"}, "storage": {clone.FullOn}, "format": {"raw"},
	}
	if snapshot != "" {
		params.Set("snapname", snapshot)
	}
	return c.run(ctx, request{method: http.MethodPost, path: source.path("clone"), params: params})
}

// Migrate moves a stopped VM, with its local disks, to another host.
func (c *Client) Migrate(ctx context.Context, vm VM, target string) error {
	return c.run(ctx, request{method: http.MethodPost, path: vm.path("migrate"), params: url.Values{"target": {target}}})
}

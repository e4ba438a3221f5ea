package proxmox

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
)

// MoveToPool puts a guest into a pool, out of any other. It fails for one that is there already.
func (c *Client) MoveToPool(ctx context.Context, pool string, vmid int) error {
	return c.write(ctx, http.MethodPut, "/pools", url.Values{"poolid": {pool}, "vms": {strconv.Itoa(vmid)}, "allow-move": {"1"}})
}

// Reassign renames the disk in a stopped VM's slot for another VM on the same host, which gets it in the same slot.
// No data is copied.
func (c *Client) Reassign(ctx context.Context, from VM, slot string, to int, digest, targetDigest string) error {
	params := url.Values{"disk": {slot}, "target-vmid": {strconv.Itoa(to)}, "digest": {digest}, "target-digest": {targetDigest}}
	return c.run(ctx, request{method: http.MethodPost, path: from.path("move_disk"), params: params})
}

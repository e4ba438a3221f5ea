package proxmox

import (
	"context"
	"net/url"
	"strconv"
)

// Resource is one entry of the cluster's listing. Existence, host, pool and tags are current; the rest lags by up to 10 s.
type Resource struct {
	// Type is node, qemu, lxc, storage or pool, among others.
	Type     string `json:"type"`
	Host     string `json:"node"`
	Status   string `json:"status"`
	VMID     Int    `json:"vmid"`
	Name     Text   `json:"name"`
	Pool     Text   `json:"pool"`
	Tags     Text   `json:"tags"`
	Template Int    `json:"template"`
	CPUs     Int    `json:"maxcpu"`
	Memory   Int    `json:"maxmem"`
	Storage  string `json:"storage"`
	Plugin   string `json:"plugintype"`
	Content  Text   `json:"content"`
	Shared   Int    `json:"shared"`
	Used     Int    `json:"disk"`
	Capacity Int    `json:"maxdisk"`
}

// Resources lists everything that the token may see.
func (c *Client) Resources(ctx context.Context) ([]Resource, error) {
	return get[[]Resource](ctx, c, "/cluster/resources", nil)
}

// Version returns Proxmox VE's version, such as 9.2.11.
func (c *Client) Version(ctx context.Context) (string, error) {
	answer, err := get[struct {
		Version string `json:"version"`
	}](ctx, c, "/version", nil)
	return answer.Version, err
}

// VMIDFree reports whether no guest anywhere has this id. It works for any token, so it is the proof that a guest is gone.
func (c *Client) VMIDFree(ctx context.Context, vmid int) (bool, error) {
	id, err := get[Int](ctx, c, "/cluster/nextid", url.Values{"vmid": {strconv.Itoa(vmid)}})
	if Is(err, Exists) {
		return false, nil
	}
	return err == nil && int(id) == vmid, err
}

package proxmox

import (
	"context"
	"net/http"
	"net/url"
)

// Storage is a storage's definition.
type Storage struct {
	ID      string `json:"storage"`
	Type    string `json:"type"`
	Path    string `json:"path"`
	Content Text   `json:"content"`
	// SafeRemove is 1 for a thick LVM storage that zeroes the disks that it frees.
	SafeRemove Int `json:"saferemove"`
	// Hosts is empty for all.
	Hosts    Text `json:"nodes"`
	Disabled Int  `json:"disable"`
}

// Storages lists the definitions that the token may see.
func (c *Client) Storages(ctx context.Context) ([]Storage, error) {
	return get[[]Storage](ctx, c, "/storage", nil)
}

// CreateImportStorage defines a directory on every host that holds only files waiting to be imported.
func (c *Client) CreateImportStorage(ctx context.Context, id, path string) error {
	return c.write(ctx, http.MethodPost, "/storage", url.Values{"storage": {id}, "type": {"dir"}, "path": {path}, "content": {"import"}})
}

// DeleteStorage removes a definition. Proxmox leaves the data.
func (c *Client) DeleteStorage(ctx context.Context, id string) error {
	return c.write(ctx, http.MethodDelete, pathOf("storage", id), nil)
}

// Volume is a disk or a file on a storage.
type Volume struct {
	ID   string `json:"volid"`
	VMID Int    `json:"vmid"`
	Size Int    `json:"size"`
}

// Volumes lists what the token may see on a storage.
func (c *Client) Volumes(ctx context.Context, host, storage string) ([]Volume, error) {
	return get[[]Volume](ctx, c, pathOf("nodes", host, "storage", storage, "content"), nil)
}

package proxmox

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
)

// Clone describes a copy of a template or a VM.
type Clone struct {
	Target                  VM
	Pool, Name, Description string
	// FullOn is the storage for a full copy. Empty makes a linked clone.
	FullOn string
	// Format is that of a full copy's disks, or empty for the storage's own.
	Format string
	// Snapshot is the one to copy, or empty for the source as it is.
	Snapshot string
}

// Clone copies a guest.
func (c *Client) Clone(ctx context.Context, source VM, clone Clone) error {
	params := url.Values{
		"newid": {strconv.Itoa(clone.Target.ID)}, "pool": {clone.Pool}, "name": {clone.Name}, "description": {clone.Description},
		"full": {Flag(clone.FullOn != "")},
	}
	if source.Container {
		params["hostname"] = params["name"]
		params.Del("name")
	}
	if clone.FullOn != "" {
		params.Set("storage", clone.FullOn)
	}
	if clone.Format != "" {
		params.Set("format", clone.Format)
	}
	if clone.Snapshot != "" {
		params.Set("snapname", clone.Snapshot)
	}
	if clone.Target.Host != source.Host {
		params.Set("target", clone.Target.Host)
	}
	return c.run(ctx, request{method: http.MethodPost, path: source.path("clone"), params: params})
}

// MakeTemplate turns a stopped VM into a template.
func (c *Client) MakeTemplate(ctx context.Context, vm VM) error {
	return c.run(ctx, request{method: http.MethodPost, path: vm.path("template")})
}

// Snapshot takes a snapshot of a VM's disks.
func (c *Client) Snapshot(ctx context.Context, vm VM, name string) error {
	return c.run(ctx, request{method: http.MethodPost, path: vm.path("snapshot"), params: url.Values{"snapname": {name}}})
}

// DeleteSnapshot removes a snapshot.
func (c *Client) DeleteSnapshot(ctx context.Context, vm VM, name string) error {
	return c.run(ctx, request{method: http.MethodDelete, path: vm.path("snapshot", name)})
}

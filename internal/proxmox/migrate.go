package proxmox

import (
	"context"
	"net/http"
	"net/url"
)

// Migrate moves a stopped VM, with its local disks, to another host.
func (c *Client) Migrate(ctx context.Context, vm VM, target string) error {
	return c.run(ctx, request{method: http.MethodPost, path: vm.path("migrate"), params: url.Values{"target": {target}}})
}

// MigrateLive moves a VM with its own local disks to another host, while it runs if it does. Under HA it only asks
// for that. A container is restarted.
func (c *Client) MigrateLive(ctx context.Context, vm VM, target string) error {
	params := url.Values{"target": {target}, "online": {"1"}, "with-local-disks": {"1"}}
	if vm.Container {
		params = url.Values{"target": {target}, "restart": {"1"}}
	}
	return c.run(ctx, request{method: http.MethodPost, path: vm.path("migrate"), params: params})
}

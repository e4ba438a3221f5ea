package proxmox

import (
	"context"
	"net/http"
	"net/url"
)

// Membership is the cluster's own word on its hosts, which unlike the statistics does not lag.
type Membership struct {
	Quorate bool
	Online  map[string]bool
}

// Membership reads which hosts the answering one is in touch with. A host that stands alone has its quorum.
func (c *Client) Membership(ctx context.Context) (Membership, error) {
	entries, err := get[[]struct {
		Type    string `json:"type"`
		Name    Text   `json:"name"`
		Online  Int    `json:"online"`
		Quorate Int    `json:"quorate"`
	}](ctx, c, "/cluster/status", nil)
	m := Membership{Quorate: err == nil, Online: map[string]bool{}}
	for _, entry := range entries {
		switch entry.Type {
		case "cluster":
			m.Quorate = entry.Quorate == 1
		case "node":
			m.Online[string(entry.Name)] = entry.Online == 1
		}
	}
	return m, err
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

package proxmox

import "context"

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

// SeekQuorum leaves an endpoint that has no quorum for one that has, and reports whether it did. A host that is cut
// off from the others goes on answering, with a view in which they are the ones that are offline. With one endpoint
// this costs no call.
func (c *Client) SeekQuorum(ctx context.Context) (moved bool) {
	endpoints, first := c.connection.endpoints, int(c.connection.preferred.Load())
	if len(endpoints) == 1 {
		return false
	}
	for attempt := range endpoints {
		index := (first + attempt) % len(endpoints)
		alone := &Connection{observer: c.connection.observer, http: c.connection.http, endpoints: endpoints[index : index+1]}
		if members, err := alone.As(c.current().token).Membership(ctx); err == nil && members.Quorate {
			return index != first && c.connection.preferred.CompareAndSwap(int64(first), int64(index))
		}
	}
	return false
}

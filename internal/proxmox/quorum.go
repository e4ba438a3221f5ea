package proxmox

import "context"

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
		if quorate, err := alone.As(c.token).Quorate(ctx); err == nil && quorate {
			return index != first && c.connection.preferred.CompareAndSwap(int64(first), int64(index))
		}
	}
	return false
}

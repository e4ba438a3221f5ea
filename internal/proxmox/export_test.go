package proxmox

import "net/http"

// Transport lets a test change how a client dials, and how long it waits.
func (c *Client) Transport() *http.Transport { return c.connection.http.Transport.(*http.Transport) }

// ParseTask is for the fuzz test.
var ParseTask = parseTask

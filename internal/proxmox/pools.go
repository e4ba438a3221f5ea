package proxmox

import (
	"context"
	"net/http"
	"net/url"
	"strconv"
)

// Pool is a resource pool.
type Pool struct {
	ID      string `json:"poolid"`
	Comment string `json:"comment"`
}

// Pools lists the pools that the token may see.
func (c *Client) Pools(ctx context.Context) ([]Pool, error) {
	return get[[]Pool](ctx, c, "/pools", nil)
}

// CreatePool makes a pool.
func (c *Client) CreatePool(ctx context.Context, pool Pool) error {
	return c.write(ctx, http.MethodPost, "/pools", url.Values{"poolid": {pool.ID}, "comment": {pool.Comment}})
}

// DeletePool removes a pool. Proxmox refuses while it has members.
func (c *Client) DeletePool(ctx context.Context, id string) error {
	return c.write(ctx, http.MethodDelete, "/pools", url.Values{"poolid": {id}})
}

// MoveToPool puts a guest into a pool, out of any other. It fails for one that is there already.
func (c *Client) MoveToPool(ctx context.Context, pool string, vmid int) error {
	return c.write(ctx, http.MethodPut, "/pools", url.Values{"poolid": {pool}, "vms": {strconv.Itoa(vmid)}, "allow-move": {"1"}})
}

// RemoveFromPool leaves a guest in no pool.
func (c *Client) RemoveFromPool(ctx context.Context, pool string, vmid int) error {
	return c.write(ctx, http.MethodPut, "/pools", url.Values{"poolid": {pool}, "vms": {strconv.Itoa(vmid)}, "delete": {"1"}})
}

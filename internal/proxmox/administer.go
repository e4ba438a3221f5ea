package proxmox

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// CheckAdministrator makes sure that the token sees and may change every user, right, pool, storage and guest.
// Listings leave out the rest in silence.
func (c *Client) CheckAdministrator(ctx context.Context) error {
	held, err := c.PrivilegesOn(ctx, c.TokenID(), "/")
	if Is(err, Unauthorized) {
		return fmt.Errorf("token %s is not accepted; check its id and secret, and that it has not expired", c.TokenID())
	} else if err != nil {
		return err
	}
	missing := slices.DeleteFunc([]string{
		"Datastore.Allocate", "Group.Allocate", "Permissions.Modify", "Pool.Allocate", "Pool.Audit", "Realm.AllocateUser",
		"Sys.Audit", "Sys.Modify", "User.Modify", "VM.Allocate", "VM.Audit",
	}, func(privilege string) bool { return held[privilege] == 1 })
	if len(missing) > 0 {
		return fmt.Errorf("token %s lacks %s on /; use one that has the role Administrator there", c.TokenID(), strings.Join(missing, ", "))
	}
	return nil
}

// GroupMembers returns the users of each group that the token may see.
func (c *Client) GroupMembers(ctx context.Context) (map[string][]string, error) {
	groups, err := get[[]struct {
		ID    string `json:"groupid"`
		Users Text   `json:"users"`
	}](ctx, c, "/access/groups", nil)
	members := map[string][]string{}
	for _, group := range groups {
		members[group.ID] = group.Users.List()
	}
	return members, err
}

// DeleteGroup removes a group with its rights.
func (c *Client) DeleteGroup(ctx context.Context, id string) error {
	return c.write(ctx, http.MethodDelete, pathOf("access", "groups", id), nil)
}

// DeleteRole removes a role, and takes it from whoever has it.
func (c *Client) DeleteRole(ctx context.Context, id string) error {
	return c.write(ctx, http.MethodDelete, pathOf("access", "roles", id), nil)
}

// RemoveFromPool leaves a guest in no pool.
func (c *Client) RemoveFromPool(ctx context.Context, pool string, vmid int) error {
	return c.write(ctx, http.MethodPut, "/pools", url.Values{"poolid": {pool}, "vms": {strconv.Itoa(vmid)}, "delete": {"1"}})
}

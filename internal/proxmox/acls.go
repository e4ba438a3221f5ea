package proxmox

import (
	"context"
	"net/http"
	"net/url"
	"strings"
)

// Role is a named set of privileges.
type Role struct {
	ID         string `json:"roleid"`
	Privileges Text   `json:"privs"`
}

// Roles lists all roles.
func (c *Client) Roles(ctx context.Context) ([]Role, error) {
	return get[[]Role](ctx, c, "/access/roles", nil)
}

// CreateRole makes a role.
func (c *Client) CreateRole(ctx context.Context, role Role) error {
	return c.write(ctx, http.MethodPost, "/access/roles", url.Values{"roleid": {role.ID}, "privs": {string(role.Privileges)}})
}

// ExtendRole adds privileges to a role.
func (c *Client) ExtendRole(ctx context.Context, role Role) error {
	return c.write(ctx, http.MethodPut, pathOf("access", "roles", role.ID), url.Values{"privs": {string(role.Privileges)}, "append": {"1"}})
}

// DeleteRole removes a role, and takes it from whoever has it.
func (c *Client) DeleteRole(ctx context.Context, id string) error {
	return c.write(ctx, http.MethodDelete, pathOf("access", "roles", id), nil)
}

// ACL gives a user or token a role on a path.
type ACL struct {
	Path      string `json:"path"`
	Role      string `json:"roleid"`
	Holder    string `json:"ugid"`
	Propagate Int    `json:"propagate"`
}

// ACLs lists the entries that the token may change.
func (c *Client) ACLs(ctx context.Context) ([]ACL, error) {
	return get[[]ACL](ctx, c, "/access/acl", nil)
}

// Grant gives a role to a token and to its user, since a token never has more than its user.
func (c *Client) Grant(ctx context.Context, tokenID, role, aclPath string, propagate bool) error {
	params := url.Values{"path": {aclPath}, "roles": {role}, "users": {UserOf(tokenID)}, "tokens": {tokenID}, "propagate": {Flag(propagate)}}
	return c.write(ctx, http.MethodPut, "/access/acl", params)
}

// CopyACL gives a token what an entry gives its holder.
func (c *Client) CopyACL(ctx context.Context, acl ACL, tokenID string) error {
	return c.write(ctx, http.MethodPut, "/access/acl", url.Values{"path": {acl.Path}, "roles": {acl.Role}, "tokens": {tokenID}, "propagate": {Flag(acl.Propagate == 1)}})
}

// Revoke removes an entry.
func (c *Client) Revoke(ctx context.Context, acl ACL) error {
	holders := "users"
	if strings.Contains(acl.Holder, "!") {
		holders = "tokens"
	}
	return c.write(ctx, http.MethodPut, "/access/acl", url.Values{"path": {acl.Path}, "roles": {acl.Role}, holders: {acl.Holder}, "delete": {"1"}})
}

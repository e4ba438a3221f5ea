package proxmox

import (
	"context"
	"net/http"
	"net/url"
	"path"
	"strings"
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

// Group is a group of users.
type Group struct {
	ID string `json:"groupid"`
}

// Groups lists the groups that the token may see.
func (c *Client) Groups(ctx context.Context) ([]Group, error) {
	return get[[]Group](ctx, c, "/access/groups", nil)
}

// CreateGroup makes a group.
func (c *Client) CreateGroup(ctx context.Context, id string) error {
	return c.write(ctx, http.MethodPost, "/access/groups", url.Values{"groupid": {id}})
}

// User is a user with its tokens.
type User struct {
	ID      string      `json:"userid"`
	Comment string      `json:"comment"`
	Enabled Int         `json:"enable"`
	Expires Int         `json:"expire"`
	Tokens  []TokenInfo `json:"tokens"`
}

// TokenInfo is what Proxmox tells about a token.
type TokenInfo struct {
	Name string `json:"tokenid"`
}

// Users lists the users that the token may see.
func (c *Client) Users(ctx context.Context) ([]User, error) {
	return get[[]User](ctx, c, "/access/users", url.Values{"full": {"1"}})
}

// CreateUser makes a user without a password. The group may be empty.
func (c *Client) CreateUser(ctx context.Context, id, group, comment string) error {
	params := url.Values{"userid": {id}, "comment": {comment}}
	if group != "" {
		params.Set("groups", group)
	}
	return c.write(ctx, http.MethodPost, "/access/users", params)
}

// DeleteUser removes a user with its tokens and rights.
func (c *Client) DeleteUser(ctx context.Context, id string) error {
	return c.write(ctx, http.MethodDelete, pathOf("access", "users", id), nil)
}

// CreateToken makes a privilege-separated token. Its secret cannot be read again.
func (c *Client) CreateToken(ctx context.Context, user, name string) (Token, error) {
	var answer struct {
		ID     string `json:"full-tokenid"`
		Secret string `json:"value"`
	}
	r := request{method: http.MethodPost, path: pathOf("access", "users", user, "token", name), params: url.Values{"privsep": {"1"}}}
	if err := c.call(ctx, r, &answer); err != nil {
		return Token{}, err
	}
	return NewToken(answer.ID, answer.Secret)
}

// DeleteToken revokes a token.
func (c *Client) DeleteToken(ctx context.Context, user, name string) error {
	return c.write(ctx, http.MethodDelete, pathOf("access", "users", user, "token", name), nil)
}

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
	user, _, _ := strings.Cut(tokenID, "!")
	params := url.Values{"path": {aclPath}, "roles": {role}, "users": {user}, "tokens": {tokenID}, "propagate": {flag(propagate)}}
	return c.write(ctx, http.MethodPut, "/access/acl", params)
}

// Revoke removes an entry.
func (c *Client) Revoke(ctx context.Context, acl ACL) error {
	holders := "users"
	if strings.Contains(acl.Holder, "!") {
		holders = "tokens"
	}
	return c.write(ctx, http.MethodPut, "/access/acl", url.Values{"path": {acl.Path}, "roles": {acl.Role}, holders: {acl.Holder}, "delete": {"1"}})
}

// Permissions maps paths to a token's effective privileges there, each with 1 if it propagates.
type Permissions map[string]map[string]Int

// Permissions returns the client's own.
func (c *Client) Permissions(ctx context.Context) (Permissions, error) {
	return get[Permissions](ctx, c, "/access/permissions", nil)
}

// Has reports whether a privilege holds on a path. The nearest listed path decides, as a deeper ACL replaces an inherited one.
func (p Permissions) Has(aclPath, privilege string) bool {
	for at := aclPath; ; at = path.Dir(at) {
		if privileges, listed := p[at]; listed {
			propagates, held := privileges[privilege]
			return held && (at == aclPath || propagates == 1)
		}
		if at == path.Dir(at) {
			return false
		}
	}
}

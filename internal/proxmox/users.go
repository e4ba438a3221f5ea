package proxmox

import (
	"context"
	"net/http"
	"net/url"
)

// Group is a group of users.
type Group struct {
	ID      string `json:"groupid"`
	Members Text   `json:"users"`
}

// Groups lists the groups that the token may see.
func (c *Client) Groups(ctx context.Context) ([]Group, error) {
	return get[[]Group](ctx, c, "/access/groups", nil)
}

// CreateGroup makes a group.
func (c *Client) CreateGroup(ctx context.Context, id string) error {
	return c.write(ctx, http.MethodPost, "/access/groups", url.Values{"groupid": {id}})
}

// DeleteGroup removes a group with its rights.
func (c *Client) DeleteGroup(ctx context.Context, id string) error {
	return c.write(ctx, http.MethodDelete, pathOf("access", "groups", id), nil)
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
	// Separated is 0 for a token that has all its user's rights.
	Separated Int `json:"privsep"`
	Expires   Int `json:"expire"`
}

// Family returns the ids of the user's tokens that have this name or were rotated from it.
func (u User) Family(name string) []string {
	var ids []string
	for _, token := range u.Tokens {
		if TokenFamily(token.Name) == TokenFamily(name) {
			ids = append(ids, u.ID+"!"+token.Name)
		}
	}
	return ids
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

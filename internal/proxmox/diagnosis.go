package proxmox

import (
	"context"
	"net/url"
)

// Quorate reports whether the cluster may change its configuration. A host that stands alone always may.
func (c *Client) Quorate(ctx context.Context) (bool, error) {
	entries, err := get[[]struct {
		Type    string `json:"type"`
		Quorate Int    `json:"quorate"`
	}](ctx, c, "/cluster/status", nil)
	for _, entry := range entries {
		if entry.Type == "cluster" {
			return entry.Quorate == 1, nil
		}
	}
	return err == nil, err
}

// PrivilegesOn returns the effective privileges of a user or token on exactly one path. For any but the client's own
// token it needs Sys.Audit on /access.
func (c *Client) PrivilegesOn(ctx context.Context, holder, aclPath string) (map[string]Int, error) {
	params := url.Values{"path": {aclPath}}
	if holder != c.TokenID() {
		params.Set("userid", holder)
	}
	permissions, err := get[Permissions](ctx, c, "/access/permissions", params)
	return permissions[aclPath], err
}

// Account is a user with the terms of its tokens.
type Account struct {
	ID      string       `json:"userid"`
	Enabled Int          `json:"enable"`
	Expires Int          `json:"expire"`
	Tokens  []TokenTerms `json:"tokens"`
}

// TokenTerms say how far and for how long a token reaches.
type TokenTerms struct {
	Name string `json:"tokenid"`
	// Separated is 0 for a token that has all its user's rights.
	Separated Int `json:"privsep"`
	Expires   Int `json:"expire"`
}

// Accounts lists the users that the token may see.
func (c *Client) Accounts(ctx context.Context) ([]Account, error) {
	return get[[]Account](ctx, c, "/access/users", url.Values{"full": {"1"}})
}

// StorageSettings is a storage's definition, with what keeps it from a host.
type StorageSettings struct {
	Storage
	// Hosts is empty for all.
	Hosts    Text `json:"nodes"`
	Disabled Int  `json:"disable"`
}

// StorageSettings lists the definitions that the token may see.
func (c *Client) StorageSettings(ctx context.Context) ([]StorageSettings, error) {
	return get[[]StorageSettings](ctx, c, "/storage", nil)
}

// BridgeSettings is a bridge with all that a change to it must repeat.
type BridgeSettings struct {
	Bridge
	// MTU is 0 for the default.
	MTU      Int    `json:"mtu"`
	CIDR6    string `json:"cidr6"`
	Gateway6 string `json:"gateway6"`
}

// BridgeSettings lists a host's bridges.
func (c *Client) BridgeSettings(ctx context.Context, host string) ([]BridgeSettings, error) {
	return get[[]BridgeSettings](ctx, c, pathOf("nodes", host, "network"), url.Values{"type": {"any_bridge"}})
}

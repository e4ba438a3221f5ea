package proxmox

import "context"

// Account is User.
type Account = User

// TokenTerms is TokenInfo.
type TokenTerms = TokenInfo

// StorageSettings is Storage.
type StorageSettings = Storage

// BridgeSettings is Bridge.
type BridgeSettings = Bridge

// Accounts is Users.
func (c *Client) Accounts(ctx context.Context) ([]User, error) { return c.Users(ctx) }

// StorageSettings is Storages.
func (c *Client) StorageSettings(ctx context.Context) ([]Storage, error) { return c.Storages(ctx) }

// BridgeSettings is Bridges.
func (c *Client) BridgeSettings(ctx context.Context, host string) ([]Bridge, error) {
	return c.Bridges(ctx, host)
}

// Quorate is part of Membership.
func (c *Client) Quorate(ctx context.Context) (bool, error) {
	m, err := c.Membership(ctx)
	return m.Quorate, err
}

// GroupMembers is part of Groups.
func (c *Client) GroupMembers(ctx context.Context) (map[string][]string, error) {
	groups, err := c.Groups(ctx)
	members := map[string][]string{}
	for _, group := range groups {
		members[group.ID] = group.Members.List()
	}
	return members, err
}

// Reassign is HandOver.
func (c *Client) Reassign(ctx context.Context, from VM, slot string, to int, digest, targetDigest string) error {
	return c.HandOver(ctx, Slot{VM: from, Key: slot, Digest: digest}, Slot{VM: VM{ID: to}, Key: slot, Digest: targetDigest})
}

// CopyRaw is Clone.
func (c *Client) CopyRaw(ctx context.Context, source VM, snapshot string, clone Clone) error {
	clone.Format, clone.Snapshot = "raw", snapshot
	return c.Clone(ctx, source, clone)
}

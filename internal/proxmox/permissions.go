package proxmox

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
)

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

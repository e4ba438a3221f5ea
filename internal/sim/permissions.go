package sim

import (
	"crypto/subtle"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
)

const (
	rootUser   = "root@pam"
	adminUser  = "admin@pve"
	adminToken = adminUser + "!op"
)

// accessConfig is Proxmox's user.cfg.
type accessConfig struct {
	users   map[string]User
	groups  map[string]Group
	tokens  map[string]Token
	secrets map[string]string
	roles   map[string][]string
	pools   map[string]Pool
	acls    map[aclKey]grants
}

type aclKey struct{ path, principal string }

// grants maps roles or privileges to whether they propagate to deeper paths.
type grants map[string]bool

func (g grants) has(name string) bool {
	_, ok := g[name]
	return ok
}

func newAccessConfig(major int) accessConfig {
	return accessConfig{
		users:   map[string]User{rootUser: {Enabled: true}, adminUser: {Enabled: true}},
		groups:  map[string]Group{},
		tokens:  map[string]Token{adminToken: {}},
		secrets: map[string]string{adminToken: uuid.NewString()},
		roles:   builtInRolesOf(major),
		pools:   map[string]Pool{},
		acls:    map[aclKey]grants{{"/", adminUser}: {"Administrator": true}},
	}
}

func userOf(principal string) string {
	user, _, _ := strings.Cut(principal, "!")
	return user
}

func (s *Server) authenticate(id, secret string) bool {
	s.lock()
	defer s.mu.Unlock()
	token, ok := s.access.tokens[id]
	user := s.access.users[userOf(id)]
	expired := func(at int) bool { return at != 0 && int64(at) < time.Now().Unix() }
	return ok && user.Enabled && !expired(user.Expire) && !expired(token.Expire) &&
		subtle.ConstantTimeCompare([]byte(secret), []byte(s.access.secrets[id])) == 1
}

func cleanPath(path string) string { return "/" + strings.Join(splitPath(path), "/") }

// rolesAt finds the deepest ACL that reaches a path: it replaces those above it.
func (a accessConfig) rolesAt(principal, path string) grants {
	segments := splitPath(path)
	for depth := len(segments); depth >= 0; depth-- {
		roles := grants{}
		for role, propagates := range a.acls[aclKey{"/" + strings.Join(segments[:depth], "/"), principal}] {
			if propagates || depth == len(segments) {
				roles[role] = propagates
			}
		}
		if len(roles) > 0 {
			return roles
		}
	}
	return grants{}
}

// ownPrivileges are those of a principal's roles on a path and, for a guest, on its pool.
func (s *Server) ownPrivileges(principal, path string) grants {
	roles := s.access.rolesAt(principal, path)
	if vmid, err := strconv.Atoi(strings.TrimPrefix(path, "/vms/")); err == nil && s.guests[vmid] != nil && s.guests[vmid].pool != "" {
		for role := range s.access.rolesAt(principal, "/pool/"+s.guests[vmid].pool) {
			if !roles.has(role) {
				roles[role] = false
			}
		}
	}
	privileges := grants{}
	if roles.has("NoAccess") {
		return privileges
	}
	for role, propagates := range roles {
		for _, name := range s.access.roles[role] {
			privileges[name] = privileges[name] || propagates
		}
	}
	return privileges
}

// privileges caps a privilege-separated token by its user.
func (s *Server) privileges(principal, path string) grants {
	user := userOf(principal)
	privileges := s.ownPrivileges(user, path)
	if user == rootUser {
		for _, name := range s.access.roles["Administrator"] {
			privileges[name] = true
		}
	}
	if token, ok := s.access.tokens[principal]; user == principal || (ok && !token.Separated) {
		return privileges
	}
	common := grants{}
	for name, propagates := range s.ownPrivileges(principal, path) {
		if privileges.has(name) {
			common[name] = propagates && privileges[name]
		}
	}
	return common
}

// can tells whether the caller has any of the privileges.
func (c *call) can(path string, anyOf ...string) bool {
	return slices.ContainsFunc(anyOf, c.privileges(c.caller, path).has)
}

// require is can as an error.
func (c *call) require(path string, anyOf ...string) error {
	if c.can(path, anyOf...) {
		return nil
	}
	return forbidden(path + ", " + strings.Join(anyOf, "|"))
}

func vmPath(vmid int) string { return "/vms/" + strconv.Itoa(vmid) }

// requireOnGuest also accepts a privilege on the pool that a new guest is about to join.
func (c *call) requireOnGuest(anyOf ...string) error {
	if pool := c.params["pool"]; pool != "" && c.can("/pool/"+pool, anyOf...) {
		return nil
	}
	return c.require(vmPath(c.vmid()), anyOf...)
}

// requireSpace checks that the caller may make and change disks on a storage.
func (c *call) requireSpace(storage string) error {
	return c.require("/storage/"+storage, "Datastore.AllocateSpace")
}

// requireGranting checks that the caller may change the ACLs of a path.
func (c *call) requireGranting(path string) error {
	for prefix, allocate := range map[string]string{"/storage/": "Datastore.Allocate", "/vms/": "VM.Allocate", "/pool/": "Pool.Allocate"} {
		if strings.HasPrefix(path, prefix) {
			return c.require(path, "Permissions.Modify", allocate)
		}
	}
	return c.require(path, "Permissions.Modify")
}

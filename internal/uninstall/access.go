package uninstall

import (
	"context"
	"slices"
	"strings"

	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/stamp"
)

func removal(what, id string, remove func(context.Context, string) error) site.Step {
	return site.Step{Summary: "remove the " + what + " " + id, Do: func(ctx context.Context) error { return remove(ctx, id) }}
}

// planTenants removes what bears this installation's stamp, whether or not the management API still has its tenant.
func (s *survey) planTenants(plan *Plan) {
	for _, pool := range s.pools {
		switch takeover := site.TakeoverNumber(s.installation, pool.ID) > 0; {
		case takeover && len(s.siteFamilies) == 0:
			plan.leave("pool "+pool.ID, "it stops the Moorage that was backed up, whose tokens stay valid; remove it once that is gone")
		case takeover, s.stamped(pool.Comment):
			s.planPool(plan, pool.ID)
		}
	}
	for _, storage := range s.storages {
		if s.isSeedStorage(storage) {
			s.planStorage(plan, storage.ID)
		}
	}
	for _, user := range s.users {
		if s.stamped(user.Comment) {
			plan.then(removal("user", user.ID, s.api.DeleteUser))
		}
	}
}

// planPool leaves a pool with anything foreign in it, since taking that out would change who has rights on it.
func (s *survey) planPool(plan *Plan, id string) {
	if i := slices.IndexFunc(s.guests, func(g *surveyed) bool { return g.pool == id && !g.ours }); i >= 0 {
		plan.leave("pool "+id, "guest %d in it is not this installation's", s.guests[i].vm.ID)
		return
	}
	if i := slices.IndexFunc(s.pools, func(p proxmox.Pool) bool { return strings.HasPrefix(p.ID, id+"/") }); i >= 0 {
		plan.leave("pool "+id, "it holds the pool %s", s.pools[i].ID)
		return
	}
	for _, g := range s.guests {
		if g.pool == id && !g.doomed {
			plan.then(site.Step{
				Summary: "take " + g.String() + " out of the pool " + id,
				Do:      func(ctx context.Context) error { return s.api.RemoveFromPool(ctx, id, g.vm.ID) },
			})
		}
	}
	plan.then(removal("pool", id, s.api.DeletePool))
}

func (s *survey) planStorage(plan *Plan, id string) {
	if file := s.foreignFiles[id]; file != "" {
		plan.leave("storage "+id, "%s on it is not this installation's", file)
		return
	}
	plan.then(removal("storage", id, s.api.DeleteStorage))
}

// planShared removes what setup makes for all installations on a cluster, if this is the last of them.
func (s *survey) planShared(plan *Plan) {
	if s.site.Object.Spec.OperatorTokenSecret == "" {
		return // Setup never ran for this site.
	}
	other := s.otherInstallation()
	gone := func(holder string) bool {
		return s.isTenantToken(holder) || s.isSiteToken(holder) || other == "" && s.madeBySetup(holder)
	}
	remaining := slices.DeleteFunc(slices.Clone(s.acls), func(acl proxmox.ACL) bool { return gone(acl.Holder) })
	// unused says why not, if someone who stays has an entry that would go too.
	unused := func(what string, uses func(proxmox.ACL) bool) bool {
		i := slices.IndexFunc(remaining, uses)
		if i >= 0 {
			plan.leave(what, "%s has the role %s on %s", remaining[i].Holder, remaining[i].Role, remaining[i].Path)
		}
		return i < 0
	}
	templates := s.site.Object.Spec.Templates
	for _, pool := range s.pools {
		// A shared user's own entry stands for its tokens', which say whose pool this is.
		if pool.ID == templates.Pool && site.IsTemplatePool(pool) &&
			unused("pool "+pool.ID, func(acl proxmox.ACL) bool { return acl.Path == "/pool/"+pool.ID && !site.IsSiteUser(acl.Holder) }) {
			s.planPool(plan, pool.ID)
		}
	}
	if other != "" {
		plan.leave("Moorage's roles, its group, its two users and its import storage", "another installation needs them, as %s shows", other)
		return
	}
	for _, storage := range s.storages {
		if storage.ID == templates.ImportStorage && storage.Path == site.HostDirectory+"/"+storage.ID &&
			unused("storage "+storage.ID, func(acl proxmox.ACL) bool { return acl.Path == "/storage/"+storage.ID }) {
			s.planStorage(plan, storage.ID)
		}
	}
	for _, user := range s.users {
		if s.madeBySetup(user.ID) {
			plan.then(removal("user", user.ID, s.api.DeleteUser))
		}
	}
	if i := slices.IndexFunc(s.groups, func(g proxmox.Group) bool { return g.ID == site.TenantGroup }); i >= 0 {
		if members := slices.DeleteFunc(s.groups[i].Members.List(), s.isTenantUser); len(members) > 0 {
			plan.leave("group "+site.TenantGroup, "user %s is in it", members[0])
		} else if unused("group "+site.TenantGroup, func(acl proxmox.ACL) bool {
			return acl.Holder == site.TenantGroup || acl.Path == "/access/groups/"+site.TenantGroup
		}) {
			plan.then(removal("group", site.TenantGroup, s.api.DeleteGroup))
		}
	}
	for _, role := range s.roles {
		switch own, named := site.RoleNamed(role.ID); {
		case !named:
		case slices.ContainsFunc(role.Privileges.List(), func(p string) bool { return !slices.Contains(own.Privileges, p) }):
			plan.leave("role "+role.ID, "it has privileges that this Moorage did not give it")
		case unused("role "+role.ID, func(acl proxmox.ACL) bool { return acl.Role == role.ID }):
			plan.then(removal("role", role.ID, s.api.DeleteRole))
		}
	}
}

func (s *survey) madeBySetup(id string) bool {
	return site.IsSiteUser(id) && slices.ContainsFunc(s.users, func(u proxmox.User) bool { return u.ID == id && u.Comment == site.UserComment })
}

// otherInstallation names a sign of one, or nothing.
func (s *survey) otherInstallation() string {
	for _, id := range s.tokens() {
		if site.IsSiteUser(proxmox.UserOf(id)) && !s.isSiteToken(id) {
			return "the token " + id
		}
	}
	for _, user := range s.users {
		if stamp.Installation(user.Comment) != "" && !s.stamped(user.Comment) {
			return "the user " + user.ID
		}
	}
	return ""
}

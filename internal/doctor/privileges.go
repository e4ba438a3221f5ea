package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
)

func lacking(needed []string, held map[string]proxmox.Int) []string {
	return slices.DeleteFunc(slices.Clone(needed), func(privilege string) bool { _, ok := held[privilege]; return ok })
}

// sufficient asks about each path on its own. The whole listing omits a path on which nothing is held, which would
// then seem to inherit from above.
func (v *visit) sufficient(ctx context.Context, api *proxmox.Client, rights []site.Right) bool {
	id, whole := api.TokenID(), true
	for _, right := range rights {
		held, err := api.PrivilegesOn(ctx, id, right.Path)
		if err != nil {
			v.cannot(checkPrivileges, "token "+id, err)
			return false
		}
		missing := lacking(right.Role.Privileges, held)
		if !right.Exact && reachesBelow(right) {
			missing = slices.DeleteFunc(slices.Clone(right.Role.Privileges), func(privilege string) bool { return held[privilege] == 1 })
		}
		if len(missing) == 0 {
			continue
		}
		severity := Warning
		if !right.Optional {
			severity, whole = Failure, false
		}
		problem := fmt.Sprintf("it lacks %s on %s", strings.Join(missing, ", "), right.Path)
		if v.cappedByUser(id, right) {
			problem += ": it has the role, but a privilege-separated token has no more than its user, who does not"
		}
		v.add(checkPrivileges, severity, "token "+id, problem, v.grant(id, right)...)
	}
	return whole
}

// reachesBelow reports whether a right is used on the paths below its own, as /storage is and /storage/NAME is not.
func reachesBelow(right site.Right) bool {
	return strings.Count(right.Path, "/") == 1 || right.Path == site.BridgesPath || right.Path == site.DevicesPath
}

func (v *visit) cappedByUser(id string, right site.Right) bool {
	return slices.Contains(v.acls, right.ACL(id)) && !slices.Contains(v.acls, right.ACL(proxmox.UserOf(id)))
}

func (v *visit) grant(id string, right site.Right) (fix []Step) {
	// The role's own step is with the site's preparation, unless the auditor is too weak to get that far.
	if v.survey == nil {
		fix = v.offerRole(right.Role)
	}
	for _, acl := range v.acls {
		if acl.Role == "NoAccess" && acl.Path == right.Path && (acl.Holder == id || acl.Holder == proxmox.UserOf(id)) {
			fix = append(fix, revoke(acl))
		}
	}
	return append(fix, v.grants(nil, id, []site.Right{right})...)
}

// grants gives the rights that are not among acls. On a site that setup has never seen, their roles may not exist.
func (v *visit) grants(acls []proxmox.ACL, id string, rights []site.Right) (fix []Step) {
	for _, right := range rights {
		steps := commandsOf(site.GrantSteps(nil, acls, id, []site.Right{right}))
		if steps != nil && !v.hasOperator() {
			fix = append(fix, v.offerRole(right.Role)...)
		}
		fix = append(fix, steps...)
	}
	return fix
}

// offerRole makes or completes a role once in a report, since adding it twice fails.
func (v *visit) offerRole(role site.Role) []Step {
	held, exists := v.roles[role.Name]
	if slices.Contains(v.offered, role.Name) || exists && subset(role.Privileges, held) {
		return nil
	}
	v.offered = append(v.offered, role.Name)
	privileges := strings.Join(role.Privileges, ",")
	if exists {
		return []Step{onProxmox("pveum", "role", "modify", role.Name, "--append", "1", "--privs", privileges)}
	}
	return []Step{onProxmox("pveum", "role", "add", role.Name, "--privs", privileges)}
}

func revoke(acl proxmox.ACL) Step {
	holders := "--users"
	if strings.Contains(acl.Holder, "!") {
		holders = "--tokens"
	}
	return onProxmox("pveum", "acl", "delete", acl.Path, "--roles", acl.Role, holders, acl.Holder)
}

func subset(some, all []string) bool {
	return !slices.ContainsFunc(some, func(item string) bool { return !slices.Contains(all, item) })
}

// allowed returns the privileges that a duty accounts for on a path.
func (v *visit) allowed(d duty, path string) (privileges []string) {
	paths := []string{path}
	// A guest has the rights of its pool.
	if vmid, err := strconv.Atoi(strings.TrimPrefix(path, "/vms/")); err == nil {
		paths = append(paths, "/pool/"+v.inventory.Guests[vmid].Pool)
	}
	for _, right := range d.rights {
		reaches := func(path string) bool {
			return path == right.Path || !right.Exact && strings.HasPrefix(path, strings.TrimSuffix(right.Path, "/")+"/")
		}
		if slices.ContainsFunc(paths, reaches) {
			privileges = append(privileges, right.Role.Privileges...)
		}
	}
	if path == "/" && d.secret == v.site.Spec.OperatorTokenSecret && v.grantsHA() {
		privileges = append(privileges, "Sys.Console")
	}
	return privileges
}

// modest reports a token that may do more than its duty needs.
func (v *visit) modest(ctx context.Context, api *proxmox.Client, d duty) {
	id, severity := api.TokenID(), Warning
	if d.tenant != "" && !d.given {
		severity = Failure
	}
	d = v.withOtherSites(d)
	permissions, err := api.Permissions(ctx)
	if err != nil {
		v.cannot(checkPrivileges, "token "+id, err)
		return
	}
	var paths, excess []string
	for _, path := range slices.Sorted(maps.Keys(permissions)) {
		// A guest that came since the inventory was taken has no known pool.
		if vmid, err := strconv.Atoi(strings.TrimPrefix(path, "/vms/")); err == nil && v.inventory.Guests[vmid].Host == "" {
			continue
		}
		allowed := v.allowed(d, path)
		harmless := func(p string) bool {
			// The inventory's token reads everything anyway, and PVEAuditor is the role that people give it.
			return slices.Contains(allowed, p) || d.given && d.tenant == "" && strings.HasSuffix(p, ".Audit")
		}
		if more := slices.DeleteFunc(slices.Collect(maps.Keys(permissions[path])), harmless); len(more) > 0 {
			paths, excess = append(paths, path), append(excess, more...)
		}
	}
	if paths != nil {
		slices.Sort(excess)
		problem := fmt.Sprintf("it has more than it needs: %s on %s", condition.List(slices.Compact(excess)), condition.List(paths))
		v.add(checkPrivileges, severity, "token "+id, problem, v.narrow(id, d)...)
	}
}

// withOtherSites adds what other sites need of the same stored token.
func (v *visit) withOtherSites(d duty) duty {
	for i := range v.sites.Items {
		other := v.visit(&v.sites.Items[i])
		for _, theirs := range []duty{other.operating(), other.auditing()} {
			if other.name != v.name && theirs.secret == d.secret {
				d.rights = slices.Concat(d.rights, theirs.rights)
			}
		}
	}
	return d
}

// narrow takes nothing from the token's user, who may be a person. A privilege-separated token has only its own rights.
// It grants what is needed first, so that Moorage keeps working between the lines.
func (v *visit) narrow(id string, d duty) []Step {
	user, name, _ := strings.Cut(id, "!")
	fix := append([]Step{note("If anything else uses this token, give Moorage one of its own instead.")}, v.grants(v.acls, id, d.rights)...)
	if _, terms := v.terms(id); terms.Separated == 0 {
		fix = append(fix, onProxmox("pveum", "user", "token", "modify", user, name, "--privsep", "1"))
	}
	for _, acl := range v.acls {
		if acl.Holder != id {
			continue
		}
		i := slices.IndexFunc(d.rights, func(r site.Right) bool { return r.Path == acl.Path && r.Role.Name == acl.Role })
		switch {
		case i >= 0 && !subset(v.roles[acl.Role], d.rights[i].Role.Privileges):
			reset := onProxmox("pveum", "role", "modify", acl.Role, "--privs", strings.Join(d.rights[i].Role.Privileges, ","))
			if !slices.Contains(fix, reset) {
				fix = append(fix, note("Unless a newer Moorage on this Proxmox cluster needs the role as it is:"), reset)
			}
		case i < 0 && (!subset(v.roles[acl.Role], v.allowed(d, acl.Path)) || acl.Propagate == 1 && !subset(v.roles[acl.Role], v.allowed(d, strings.TrimSuffix(acl.Path, "/")+"/below"))):
			fix = append(fix, revoke(acl))
		}
	}
	return fix
}

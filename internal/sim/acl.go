package sim

import (
	"cmp"
	"slices"
	"strings"
)

var aclPath = whole(strings.NewReplacer("NAME", plainName, "\n", "", "\t", "").Replace(`/
	|/access(/(groups|realm)(/NAME)?)?
	|/(nodes|storage)(/NAME)?
	|/pool(/NAME){0,3}
	|/sdn(/(controllers|dns|fabrics|ipams|prefix-lists|route-maps)(/NAME)?)?
	|/sdn/zones(/NAME(/NAME(/[1-9][0-9]{0,3})?)?)?
	|/vms(/[1-9][0-9]{2,})?
	|/mapping(/NAME){0,2}`))

func aclRoutes() []route {
	mayGrant := func(c *call) error { return c.requireGranting(cleanPath(c.params["path"])) }
	return []route{
		{endpoint: "GET /access/acl", allow: anyone, run: readACLs},
		{endpoint: "PUT /access/acl", allow: mayGrant, run: updateACLs, params: schema{
			"path": text.required(), "roles": listOf(roleID).required(), "users": listOf(userID), "tokens": listOf(tokenID),
			"propagate": boolean, "delete": boolean,
		}},
		{endpoint: "GET /access/permissions", allow: anyone, run: readPermissions, params: schema{
			"path": text, "userid": text.matching(userName + `(!` + realmName + `)?`),
		}},
	}
}

func (a accessConfig) listACLs() []ACL {
	var list []ACL
	for key, roles := range a.acls {
		for role, propagates := range roles {
			list = append(list, ACL{Path: key.path, Principal: key.principal, Role: role, Propagate: propagates})
		}
	}
	slices.SortFunc(list, func(a, b ACL) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), strings.Compare(a.Principal, b.Principal), strings.Compare(a.Role, b.Role))
	})
	return list
}

func (a accessConfig) revoke(matches func(ACL) bool) {
	for key, roles := range a.acls {
		for role := range roles {
			if matches(ACL{Path: key.path, Principal: key.principal, Role: role}) {
				delete(roles, role)
			}
		}
		if len(roles) == 0 {
			delete(a.acls, key)
		}
	}
}

func (a accessConfig) revokePath(path string) {
	a.revoke(func(acl ACL) bool { return acl.Path == path })
}

func readACLs(c *call) (any, error) {
	auditor := c.can("/access", "Sys.Audit")
	list := []object{}
	for _, acl := range c.access.listACLs() {
		kind := "user"
		if userOf(acl.Principal) != acl.Principal {
			kind = "token"
		}
		if auditor || c.requireGranting(acl.Path) == nil {
			list = append(list, object{"path": acl.Path, "type": kind, "ugid": acl.Principal, "roleid": acl.Role, "propagate": digit(acl.Propagate)})
		}
	}
	return list, nil
}

func updateACLs(c *call) (any, error) {
	path, roles := cleanPath(c.params["path"]), c.params.list("roles")
	principals := append(c.params.list("users"), c.params.list("tokens")...)
	if len(principals) == 0 {
		const problem = "either 'users', 'groups' or 'tokens' is required."
		return nil, badParams(map[string]string{"users": problem, "groups": problem, "tokens": problem})
	}
	if !c.params.flag("delete") && !aclPath.MatchString(path) {
		return nil, badParam("path", "invalid ACL path '%s'", c.params["path"])
	}
	if err := c.checkGrant(path, roles); err != nil {
		return nil, failedTo("ACL update failed:", err)
	}
	if c.params.flag("delete") {
		c.access.revoke(func(acl ACL) bool {
			return acl.Path == path && slices.Contains(principals, acl.Principal) && slices.Contains(roles, acl.Role)
		})
		return nil, nil
	}
	for _, principal := range principals {
		key := aclKey{path, principal}
		if c.access.acls[key] == nil {
			c.access.acls[key] = grants{}
		}
		for _, role := range roles {
			c.access.acls[key][role] = c.params.flagOr("propagate", true)
		}
	}
	return nil, nil
}

func (c *call) checkGrant(path string, roles []string) error {
	for _, role := range roles {
		if err := cmp.Or(c.access.checkRole(role), c.checkDelegation(path, role)); err != nil {
			return err
		}
	}
	for _, user := range c.params.list("users") {
		if _, ok := c.access.users[user]; !ok {
			return failf("user '%s' does not exist", user)
		}
	}
	for _, token := range c.params.list("tokens") {
		if _, err := c.access.findToken(token); err != nil {
			return err
		}
	}
	return nil
}

// checkDelegation lets a caller without Permissions.Modify pass on only what it has.
func (c *call) checkDelegation(path, role string) error {
	own := c.privileges(c.caller, path)
	if own.has("Permissions.Modify") {
		return nil
	}
	verb := "add"
	if c.params.flag("delete") {
		verb = "remove"
	}
	for _, name := range c.access.roles[role] {
		if !own.has(name) {
			return badParam("role", "Cannot %s role '%s' - requires 'Permissions.Modify' or superset of privileges.", verb, role)
		}
		if verb == "add" && c.params.flagOr("propagate", true) && !own[name] {
			return badParam("role", "Cannot add role '%s' with propagation - requires 'Permissions.Modify' or propagated superset of privileges.", role)
		}
	}
	if role == "NoAccess" {
		return badParam("role", "Cannot %s role '%s' - requires 'Permissions.Modify'", verb, role)
	}
	return nil
}

func readPermissions(c *call) (any, error) {
	principal := cmp.Or(c.params["userid"], c.caller)
	if principal != c.caller && userOf(principal) != c.caller {
		if err := c.require("/access", "Sys.Audit"); err != nil {
			return nil, err
		}
	}
	paths := []string{c.params["path"]}
	if paths[0] == "" {
		paths = c.knownPaths()
	}
	result := object{}
	for _, path := range paths {
		privileges := object{}
		for name, propagates := range c.privileges(principal, path) {
			privileges[name] = digit(propagates)
		}
		if len(privileges) > 0 || path == c.params["path"] {
			result[path] = privileges
		}
	}
	return result, nil
}

// knownPaths are the top-level paths, those with an ACL and all above them, and the guests in pools.
func (s *Server) knownPaths() []string {
	paths := strings.Fields("/ /access /access/groups /nodes /pool /sdn /storage /vms")
	for key := range s.access.acls {
		segments := splitPath(key.path)
		for depth := range segments {
			paths = append(paths, "/"+strings.Join(segments[:depth+1], "/"))
		}
	}
	for id, g := range s.guests {
		if g.pool != "" {
			paths = append(paths, vmPath(id))
		}
	}
	return union(paths, "")
}

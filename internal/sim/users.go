package sim

import (
	"slices"
	"strings"
)

// User is a Proxmox user.
type User struct {
	Enabled bool
	// Expire is a Unix time, or 0 for never.
	Expire  int
	Comment string
	// Groups is sorted.
	Groups []string
}

func userRoutes() []route {
	fields := schema{"enable": boolean, "expire": integer.atLeast(0), "comment": text.upTo(2048), "groups": listOf(groupID)}
	return []route{
		{endpoint: "GET /access/users", allow: anyone, run: listUsers, params: schema{"full": boolean, "enabled": boolean}},
		{endpoint: "POST /access/users", allow: both(inRealm, inGivenGroups), run: createUser, params: fields.with(schema{"userid": userID.required()})},
		{endpoint: "GET /access/users/{userid}", allow: overUser("User.Modify", "Sys.Audit"), run: readUser},
		{
			endpoint: "PUT /access/users/{userid}", allow: both(overUser("User.Modify"), inGivenGroups), run: updateUser,
			params: fields.with(schema{"append": boolean.requiring("groups")}),
		},
		{endpoint: "DELETE /access/users/{userid}", allow: both(inRealm, overUser("User.Modify")), run: deleteUser},
	}
}

func realmOf(user string) string { return user[strings.LastIndex(user, "@")+1:] }

func inRealm(c *call) error {
	if problem := userID.format(c.params["userid"]); problem != "" {
		return failf("%s", problem)
	}
	return c.require("/access/realm/"+realmOf(c.params["userid"]), "Realm.AllocateUser")
}

// inGivenGroups confines a caller without User.Modify on all groups to those where it has it.
func inGivenGroups(c *call) error {
	groups := c.params.list("groups")
	if err := c.require("/access/groups", "User.Modify"); err == nil || len(groups) == 0 {
		return err
	}
	for _, group := range groups {
		if _, exists := c.access.groups[group]; !exists || !c.can("/access/groups/"+group, "User.Modify") {
			return forbidden("/access/groups/" + group + ", User.Modify")
		}
	}
	return nil
}

// overUser needs a privilege on all groups, or on one that the user is in.
func overUser(anyOf ...string) check {
	return func(c *call) error {
		user, ok := c.access.users[c.params["userid"]]
		if !ok {
			return failf("no such user ('%s')", c.params["userid"])
		}
		if !c.oversees(user, anyOf...) {
			return forbidden("")
		}
		return nil
	}
}

func (c *call) oversees(user User, anyOf ...string) bool {
	return c.can("/access/groups", anyOf...) ||
		slices.ContainsFunc(user.Groups, func(group string) bool { return c.can("/access/groups/"+group, anyOf...) })
}

func (u User) describe() object {
	return object{"enable": digit(u.Enabled), "expire": u.Expire}.setText("comment", u.Comment)
}

func listUsers(c *call) (any, error) {
	list := []object{}
	for _, name := range sortedKeys(c.access.users) {
		user := c.access.users[name]
		visible := name == c.caller || c.oversees(user, "User.Modify", "Sys.Audit")
		if !visible || c.params.flagOr("enabled", user.Enabled) != user.Enabled {
			continue
		}
		entry := user.describe().setText("userid", name)
		if realm := realmOf(name); realm == "pve" || realm == "pam" {
			entry["realm-type"] = realm
		}
		if c.params.flag("full") {
			entry["groups"], entry["tokens"] = strings.Join(user.Groups, ","), c.access.describeTokens(name)
		}
		list = append(list, entry)
	}
	return list, nil
}

func readUser(c *call) (any, error) {
	name := c.params["userid"]
	user, tokens := c.access.users[name], object{}
	entry := user.describe()
	entry["groups"], entry["tokens"] = append([]string{}, user.Groups...), nil
	for _, id := range c.access.tokensOf(name) {
		tokens[strings.TrimPrefix(id, name+"!")] = c.access.tokens[id].describe()
		entry["tokens"] = tokens
	}
	return entry, nil
}

func createUser(c *call) (any, error) {
	if _, exists := c.access.users[c.params["userid"]]; exists {
		return nil, failf("create user failed: user '%s' already exists", c.params["userid"])
	}
	return nil, failedTo("create user failed:", c.saveUser(User{Enabled: true}))
}

func updateUser(c *call) (any, error) {
	return nil, failedTo("update user failed:", c.saveUser(c.access.users[c.params["userid"]]))
}

func (c *call) saveUser(user User) error {
	for _, group := range c.params.list("groups") {
		if _, ok := c.access.groups[group]; !ok {
			return failf("no such group '%s'", group)
		}
	}
	if c.params.has("groups") && !c.params.flag("append") {
		user.Groups = nil
	}
	user.Groups = union(user.Groups, c.params["groups"])
	user.Enabled = c.params.flagOr("enable", user.Enabled)
	user.Expire = c.params.integerOr("expire", user.Expire)
	c.params.assign("comment", &user.Comment)
	c.access.users[c.params["userid"]] = user
	return nil
}

func deleteUser(c *call) (any, error) {
	name := c.params["userid"]
	for _, id := range c.access.tokensOf(name) {
		c.access.removeToken(id)
	}
	delete(c.access.users, name)
	c.access.revoke(func(acl ACL) bool { return acl.Principal == name })
	return nil, nil
}

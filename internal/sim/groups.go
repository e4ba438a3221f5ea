package sim

import (
	"slices"
	"strings"
)

// Group is a group of users. Each User lists the groups that it is in.
type Group struct {
	Comment string
}

func groupRoutes() []route {
	allocate := privilege("/access/groups", "Group.Allocate")
	return []route{
		{endpoint: "GET /access/groups", allow: anyone, run: listGroups},
		{endpoint: "POST /access/groups", allow: allocate, run: createGroup, params: schema{"groupid": groupID.required(), "comment": text}},
		{endpoint: "GET /access/groups/{groupid}", allow: privilege("/access/groups", "Sys.Audit", "Group.Allocate"), run: readGroup},
		{endpoint: "DELETE /access/groups/{groupid}", allow: allocate, run: deleteGroup},
	}
}

func (a accessConfig) membersOf(group string) []string {
	return slices.DeleteFunc(sortedKeys(a.users), func(user string) bool { return !slices.Contains(a.users[user].Groups, group) })
}

func listGroups(c *call) (any, error) {
	list := []object{}
	for _, name := range sortedKeys(c.access.groups) {
		if c.can("/access/groups/"+name, "User.Modify", "Sys.Audit", "Group.Allocate") {
			entry := object{"groupid": name, "users": strings.Join(c.access.membersOf(name), ",")}
			list = append(list, entry.setText("comment", c.access.groups[name].Comment))
		}
	}
	return list, nil
}

func createGroup(c *call) (any, error) {
	name := c.params["groupid"]
	if _, exists := c.access.groups[name]; exists {
		return nil, failf("create group failed: group '%s' already exists", name)
	}
	c.access.groups[name] = Group{Comment: c.params["comment"]}
	return nil, nil
}

func readGroup(c *call) (any, error) {
	name := c.params["groupid"]
	group, ok := c.access.groups[name]
	if !ok {
		return nil, failf("group '%s' does not exist", name)
	}
	return object{"members": c.access.membersOf(name)}.setText("comment", group.Comment), nil
}

func deleteGroup(c *call) (any, error) {
	name := c.params["groupid"]
	if _, ok := c.access.groups[name]; !ok {
		return nil, failf("delete group failed: group '%s' does not exist", name)
	}
	for _, member := range c.access.membersOf(name) {
		user := c.access.users[member]
		user.Groups = union(slices.DeleteFunc(user.Groups, func(group string) bool { return group == name }), "")
		c.access.users[member] = user
	}
	delete(c.access.groups, name)
	return nil, nil
}

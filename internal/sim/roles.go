package sim

import (
	"maps"
	"slices"
	"strings"
)

var (
	vmUserPrivileges = strings.Fields(`VM.Audit VM.Backup VM.Config.CDROM VM.Config.Cloudinit VM.Console VM.PowerMgmt
		VM.GuestAgent.Audit VM.GuestAgent.FileRead VM.GuestAgent.FileSystemMgmt VM.GuestAgent.FileWrite`)
	vmPrivileges = union(vmUserPrivileges, `VM.Allocate VM.Clone VM.Config.CPU VM.Config.Disk VM.Config.HWType VM.Config.Memory
		VM.Config.Network VM.Config.Options VM.GuestAgent.Unrestricted VM.Migrate VM.Replicate VM.Snapshot VM.Snapshot.Rollback`)
	adminPrivileges = union(vmPrivileges, `Datastore.Allocate Datastore.AllocateSpace Datastore.AllocateTemplate Datastore.Audit
		Group.Allocate Mapping.Audit Mapping.Use Pool.Allocate Pool.Audit Realm.AllocateUser SDN.Allocate SDN.Audit SDN.Use
		Sys.Audit Sys.Console Sys.Syslog User.Modify`)
	allPrivileges = union(adminPrivileges, `Mapping.Modify Permissions.Modify Realm.Allocate Sys.AccessNetwork Sys.Incoming
		Sys.Modify Sys.PowerMgmt`)

	builtInRoles = map[string][]string{
		"Administrator":     allPrivileges,
		"NoAccess":          nil,
		"PVEAdmin":          adminPrivileges,
		"PVEAuditor":        union(nil, "Datastore.Audit Mapping.Audit Pool.Audit SDN.Audit Sys.Audit VM.Audit VM.GuestAgent.Audit"),
		"PVEDatastoreAdmin": union(nil, "Datastore.Allocate Datastore.AllocateSpace Datastore.AllocateTemplate Datastore.Audit"),
		"PVEDatastoreUser":  union(nil, "Datastore.AllocateSpace Datastore.Audit"),
		"PVEMappingAdmin":   union(nil, "Mapping.Audit Mapping.Modify Mapping.Use"),
		"PVEMappingUser":    union(nil, "Mapping.Audit Mapping.Use"),
		"PVEPoolAdmin":      union(nil, "Pool.Allocate Pool.Audit"),
		"PVEPoolUser":       union(nil, "Pool.Audit"),
		"PVESDNAdmin":       union(nil, "SDN.Allocate SDN.Audit SDN.Use"),
		"PVESDNUser":        union(nil, "SDN.Audit SDN.Use"),
		"PVESysAdmin":       union(nil, "Sys.Audit Sys.Console Sys.Syslog"),
		"PVETemplateUser":   union(nil, "VM.Audit VM.Clone"),
		"PVEUserAdmin":      union(nil, "Group.Allocate Realm.AllocateUser User.Modify"),
		"PVEVMAdmin":        vmPrivileges,
		"PVEVMUser":         union(vmUserPrivileges, ""),
	}
)

func isBuiltInRole(name string) bool {
	_, ok := builtInRoles[name]
	return ok
}

// builtInRolesOf allows for version 8, where VM.Monitor stands for all the agent's privileges.
func builtInRolesOf(major int) map[string][]string {
	roles := maps.Clone(builtInRoles)
	if major >= 9 {
		return roles
	}
	for name, privileges := range roles {
		roles[name] = slices.DeleteFunc(slices.Clone(privileges), func(p string) bool { return strings.HasPrefix(p, "VM.GuestAgent.") || p == "VM.Replicate" })
		if slices.Contains(privileges, "VM.GuestAgent.Unrestricted") {
			roles[name] = union(roles[name], "VM.Monitor")
		}
	}
	return roles
}

func roleRoutes(major int) []route {
	known := builtInRolesOf(major)["Administrator"]
	modify := privilege("/access", "Sys.Modify")
	privileges := listOf(text.checked(func(name string) string {
		if slices.Contains(known, name) {
			return ""
		}
		return "invalid privilege '" + name + "'"
	}))
	return []route{
		{endpoint: "GET /access/roles", allow: anyone, run: listRoles},
		{endpoint: "POST /access/roles", allow: modify, run: createRole, params: schema{"roleid": roleID.required(), "privs": privileges}},
		{endpoint: "GET /access/roles/{roleid}", allow: anyone, run: readRole},
		{endpoint: "PUT /access/roles/{roleid}", allow: modify, run: updateRole, params: schema{"privs": privileges, "append": boolean.requiring("privs")}},
		{endpoint: "DELETE /access/roles/{roleid}", allow: modify, run: deleteRole},
	}
}

func (a accessConfig) checkRole(name string) error {
	if _, ok := a.roles[name]; !ok {
		return failf("role '%s' does not exist", name)
	}
	return nil
}

func listRoles(c *call) (any, error) {
	list := []object{}
	for _, name := range sortedKeys(c.access.roles) {
		list = append(list, object{"roleid": name, "privs": strings.Join(c.access.roles[name], ","), "special": digit(isBuiltInRole(name))})
	}
	return list, nil
}

func createRole(c *call) (any, error) {
	name := c.params["roleid"]
	if strings.HasPrefix(strings.ToUpper(name), "PVE") {
		return nil, badParam("roleid", "cannot use role ID starting with the (case-insensitive) 'PVE' namespace")
	}
	if _, exists := c.access.roles[name]; exists {
		return nil, failf("create role failed: role '%s' already exists", name)
	}
	c.access.roles[name] = union(nil, c.params["privs"])
	return nil, nil
}

func readRole(c *call) (any, error) {
	privileges := object{}
	for _, name := range c.access.roles[c.params["roleid"]] {
		privileges[name] = 1
	}
	return privileges, c.access.checkRole(c.params["roleid"])
}

func updateRole(c *call) (any, error) {
	name := c.params["roleid"]
	if isBuiltInRole(name) {
		return nil, failf("auto-generated role '%s' cannot be modified", name)
	}
	if err := c.access.checkRole(name); err != nil {
		return nil, failedTo("update role failed:", err)
	}
	var kept []string
	if c.params.flag("append") {
		kept = c.access.roles[name]
	}
	c.access.roles[name] = union(kept, c.params["privs"])
	return nil, nil
}

func deleteRole(c *call) (any, error) {
	name := c.params["roleid"]
	if isBuiltInRole(name) {
		return nil, failf("auto-generated role '%s' cannot be deleted", name)
	}
	if err := c.access.checkRole(name); err != nil {
		return nil, failedTo("delete role failed:", err)
	}
	delete(c.access.roles, name)
	c.access.revoke(func(acl ACL) bool { return acl.Role == name })
	return nil, nil
}

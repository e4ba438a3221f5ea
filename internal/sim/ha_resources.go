package sim

import (
	"slices"
	"strconv"
	"strings"
)

const haPath = " /cluster/ha"

var (
	configID  = text.like(`(?i)[a-z][a-z0-9_-]+`, "invalid configuration ID '%s'")
	serviceID = text.like(`((vm|ct):)?\d+`, "'%s' is not a valid HA resource id")
	haAudit   = privilege("/", "Sys.Audit")
	haConsole = privilege("/", "Sys.Console")
)

// haConfig is the HA configuration. Each entry holds its options as they were sent.
type haConfig struct {
	resources map[int]values
	// rules are in the order in which they were made, each with its name under "rule".
	rules  []values
	groups map[string]values
}

func (ha haConfig) digest() string { return digestOf(ha.resources, ha.rules, ha.groups) }

func (ha haConfig) describe(entry values) object {
	described := object{"digest": ha.digest()}
	for key, value := range entry {
		described[key] = value
		if slices.Contains(strings.Fields("strict disable failback restricted nofailback max_restart max_relocate"), key) {
			described[key] = entry.integer(key)
		}
	}
	return described
}

func haResourceRoutes(major int) []route {
	const resources = haPath + "/resources"
	settings := schema{
		"state": oneOf("started", "stopped", "enabled", "disabled", "ignored"), "comment": text.upTo(4096), "group": configID,
		"max_restart": integer.atLeast(0), "max_relocate": integer.atLeast(0),
	}
	removal := schema{}
	if major >= 9 {
		settings["failback"], removal["purge"] = boolean, boolean
	}
	return []route{
		{endpoint: "GET" + resources, allow: haAudit, run: listHAResources},
		{endpoint: "POST" + resources, allow: haConsole, run: createHAResource, params: settings.with(schema{"sid": serviceID.required(), "type": oneOf("vm")})},
		{endpoint: "GET" + resources + "/{sid}", allow: haAudit, run: readHAResource},
		{endpoint: "PUT" + resources + "/{sid}", allow: haConsole, run: updateHAResource, params: settings.with(editing)},
		{endpoint: "DELETE" + resources + "/{sid}", allow: haConsole, run: deleteHAResource, params: removal},
		{endpoint: "GET" + haPath + "/status/current", allow: haAudit, run: readHAStatus},
	}
}

func sidOf(vmid int) string { return "vm:" + strconv.Itoa(vmid) }

// vmidOf is 0 for a container, which the simulator's HA does not manage.
func vmidOf(sid string) int {
	vmid, _ := strconv.Atoi(strings.TrimPrefix(sid, "vm:"))
	return vmid
}

func listHAResources(c *call) (any, error) {
	list := []object{}
	for _, id := range sortedKeys(c.ha.resources) {
		list = append(list, c.ha.describe(c.ha.resources[id]))
	}
	return list, nil
}

func readHAResource(c *call) (any, error) {
	if entry := c.ha.resources[vmidOf(c.params["sid"])]; entry != nil {
		return c.ha.describe(entry), nil
	}
	return nil, failf("no such resource '%s'", c.params["sid"])
}

func createHAResource(c *call) (any, error) {
	id := vmidOf(c.params["sid"])
	if g := c.guests[id]; g == nil || g.container {
		return nil, failf("resource '%s' does not exist in cluster", c.params["sid"])
	} else if c.ha.resources[id] != nil {
		return nil, failf("create resource failed: resource ID '%s' already defined", sidOf(id))
	}
	return nil, c.saveHAResource(id)
}

func updateHAResource(c *call) (any, error) {
	id := vmidOf(c.params["sid"])
	if c.ha.resources[id] == nil {
		return nil, failf("update resources config failed: no such resource '%s'", c.params["sid"])
	} else if c.manager.states[id] == "error" && c.params["state"] != "disabled" {
		return nil, failf("service '%s' in error state, must be disabled and fixed first", sidOf(id))
	} else if group := c.params["group"]; group != "" && c.major < 9 && c.ha.groups[group] == nil {
		return nil, failf("HA group '%s' does not exist", group)
	}
	return nil, c.saveHAResource(id)
}

func (c *call) saveHAResource(id int) error {
	if c.params.has("group") && c.major >= 9 {
		return failf("invalid parameter 'group': ha groups have been migrated to rules")
	}
	entry, err := c.edited(c.ha.resources[id], c.ha.digest())
	if err != nil {
		return failedTo("update resources config failed:", err)
	}
	entry["sid"], entry["type"] = sidOf(id), "vm"
	c.ha.resources[id] = entry
	c.haChanged()
	return nil
}

func deleteHAResource(c *call) (any, error) {
	id := vmidOf(c.params["sid"])
	if c.ha.resources[id] == nil {
		return nil, failf("cannot delete service '%s', not HA managed!", c.params["sid"])
	}
	c.unmanage(id, c.params.flagOr("purge", true))
	return nil, nil
}

// unmanage takes a guest out of HA. With purge it also leaves its rules, and a rule left empty goes.
func (s *Server) unmanage(id int, purge bool) {
	delete(s.ha.resources, id)
	delete(s.manager.states, id)
	delete(s.manager.requested, id)
	if !purge {
		return
	}
	for _, rule := range s.ha.rules {
		rule["resources"] = strings.Join(slices.DeleteFunc(rule.list("resources"), func(sid string) bool { return sid == sidOf(id) }), ",")
	}
	s.ha.rules = slices.DeleteFunc(s.ha.rules, func(rule values) bool { return rule["resources"] == "" })
}

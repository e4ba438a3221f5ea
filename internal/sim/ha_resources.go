package sim

import (
	"cmp"
	"crypto/sha1"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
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

func (ha haConfig) digest() string {
	return fmt.Sprintf("%x", sha1.Sum(fmt.Append(nil, ha.resources, ha.rules, ha.groups)))
}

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

// edited applies a call's settings and deletions to a copy of a config entry.
func (c *call) edited(entry values, digest string) (values, error) {
	if sent := c.params["digest"]; sent != "" && sent != digest {
		return nil, failf("detected modified configuration - file changed by other user? Try again.")
	}
	next := values{}
	maps.Copy(next, entry)
	maps.Copy(next, c.params)
	for _, key := range append(c.params.list("delete"), "delete", "digest") {
		delete(next, key)
	}
	return next, nil
}

var editing = schema{"delete": text, "digest": text.upTo(64)}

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

func readHAStatus(c *call) (any, error) {
	local, now := c.host.Name, time.Now()
	if c.noQuorum {
		return []object{{"id": "quorum", "type": "quorum", "node": local, "quorate": 0, "status": "No quorum on node '" + local + "'!"}}, nil
	}
	list := []object{{"id": "quorum", "type": "quorum", "node": local, "quorate": 1, "status": "OK"}}
	if !c.manager.started {
		return list, nil
	}
	agent := func(id, kind, node, state string) {
		list = append(list, object{"id": id, "type": kind, "node": node, "timestamp": now.Unix(), "status": fmt.Sprintf("%s (%s, %s)", node, state, now.Format(time.ANSIC))})
	}
	agent("master", "master", local, "active")
	active, idle := "active", "idle"
	if c.major >= 9 {
		list = append(list, object{"id": "fencing", "type": "fencing", "node": local, "armed-state": "armed", "status": "armed (CRM watchdog active)"})
		active, idle = "active, watchdog active", "idle, watchdog standby"
	}
	for _, h := range c.hosts {
		state := idle
		if h.offline {
			state = "old timestamp - dead?"
		} else if slices.ContainsFunc(c.guestsOn(h), c.managed) {
			state = active
		}
		agent("lrm:"+h.Name, "lrm", h.Name, state)
	}
	for _, id := range sortedKeys(c.ha.resources) {
		if g := c.guests[id]; g != nil {
			list = append(list, c.describeService(g))
		}
	}
	return list, nil
}

func (s *Server) describeService(g *guest) object {
	entry, state := s.ha.resources[g.id], cmp.Or(s.manager.states[g.id], "queued")
	service := object{
		"id": "service:" + entry["sid"], "type": "service", "sid": entry["sid"], "node": g.host.Name, "state": state,
		"request_state": s.wish(g), "status": fmt.Sprintf("%s (%s, %s)", entry["sid"], g.host.Name, state),
		"max_restart": entry.integerOr("max_restart", 1), "max_relocate": entry.integerOr("max_relocate", 1),
	}
	if s.major >= 9 {
		service["failback"] = entry.integerOr("failback", 1)
	}
	return service.setText("crm_state", s.manager.states[g.id]).setText("group", entry["group"])
}

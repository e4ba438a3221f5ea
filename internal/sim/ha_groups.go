package sim

var haNodes = listOf(text.like(dnsLabel+`(:\d+)?`, "unable to parse HA node entry '%s'"))

func haGroupRoutes() []route {
	const groups = haPath + "/groups"
	settings := schema{"nodes": haNodes, "restricted": boolean, "nofailback": boolean, "comment": text.upTo(4096)}
	before9 := func(action string, run func(*call) (any, error)) func(*call) (any, error) {
		return func(c *call) (any, error) {
			if c.major >= 9 {
				return nil, failf("cannot %s: ha groups have been migrated to rules", action)
			}
			return run(c)
		}
	}
	return []route{
		{endpoint: "GET" + groups, allow: haAudit, run: before9("index groups", listHAGroups)},
		{endpoint: "POST" + groups, allow: haConsole, run: before9("create group", createHAGroup), params: settings.with(schema{
			"group": configID.required(), "nodes": haNodes.required(), "type": oneOf("group"),
		})},
		{endpoint: "GET" + groups + "/{group}", allow: haAudit, run: before9("read group", readHAGroup)},
		{endpoint: "PUT" + groups + "/{group}", allow: haConsole, run: before9("update group", updateHAGroup), params: settings.with(editing)},
		{endpoint: "DELETE" + groups + "/{group}", allow: haConsole, run: before9("delete group", deleteHAGroup)},
	}
}

func listHAGroups(c *call) (any, error) {
	list := []object{}
	for _, name := range sortedKeys(c.ha.groups) {
		list = append(list, c.ha.describe(c.ha.groups[name]))
	}
	return list, nil
}

func readHAGroup(c *call) (any, error) {
	if group := c.ha.groups[c.params["group"]]; group != nil {
		return c.ha.describe(group), nil
	}
	return nil, failf("no such ha group '%s'", c.params["group"])
}

func createHAGroup(c *call) (any, error) {
	if c.ha.groups[c.params["group"]] != nil {
		return nil, failf("create ha group failed: ha group ID '%s' already defined", c.params["group"])
	}
	return nil, c.saveHAGroup()
}

func updateHAGroup(c *call) (any, error) {
	_, err := readHAGroup(c)
	if err == nil {
		err = c.saveHAGroup()
	}
	return nil, failedTo("update ha group failed:", err)
}

func (c *call) saveHAGroup() error {
	group, err := c.edited(c.ha.groups[c.params["group"]], c.ha.digest())
	if err != nil {
		return err
	} else if !group.has("nodes") {
		return failf("unable to delete required option 'nodes'")
	}
	group["type"], c.ha.groups[c.params["group"]] = "group", group
	c.haChanged()
	return nil
}

func deleteHAGroup(c *call) (any, error) {
	for _, id := range sortedKeys(c.ha.resources) {
		if c.ha.resources[id]["group"] == c.params["group"] {
			return nil, failf("delete ha group failed: ha group is used by service '%s'", sidOf(id))
		}
	}
	delete(c.ha.groups, c.params["group"])
	return nil, nil
}

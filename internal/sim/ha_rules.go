package sim

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

const nodeAffinity = "node-affinity"

func haRuleRoutes(major int) []route {
	if major < 9 {
		return nil
	}
	const rules = haPath + "/rules"
	resources := listOf(text.like(`(vm|ct):\d+`, "'%s' is not a valid HA resource id"))
	settings := schema{
		"type": oneOf(nodeAffinity, "resource-affinity").required(), "resources": resources, "nodes": haNodes, "strict": boolean,
		"affinity": oneOf("positive", "negative"), "disable": boolean, "comment": text.upTo(4096),
	}
	return []route{
		{endpoint: "GET" + rules, allow: haAudit, run: listHARules},
		{endpoint: "POST" + rules, allow: haConsole, run: createHARule, params: settings.with(schema{"rule": configID.required(), "resources": resources.required()})},
		{endpoint: "GET" + rules + "/{rule}", allow: haAudit, run: readHARule},
		{endpoint: "PUT" + rules + "/{rule}", allow: haConsole, run: updateHARule, params: settings.with(editing)},
		{endpoint: "DELETE" + rules + "/{rule}", allow: haConsole, run: deleteHARule},
	}
}

func (c *call) ruleIndex() int {
	return slices.IndexFunc(c.ha.rules, func(rule values) bool { return rule["rule"] == c.params["rule"] })
}

func (s *Server) describeRule(i int) object {
	entry := s.ha.describe(s.ha.rules[i])
	entry["order"] = i + 1
	if problems := s.ruleProblems(s.ha.rules[i]); len(problems) > 0 {
		entry["errors"] = object{"resources": problems}
	}
	return entry
}

func listHARules(c *call) (any, error) {
	list := []object{}
	for i := range c.ha.rules {
		list = append(list, c.describeRule(i))
	}
	return list, nil
}

func readHARule(c *call) (any, error) {
	if i := c.ruleIndex(); i >= 0 {
		return c.describeRule(i), nil
	}
	return nil, failf("no such ha rule '%s'", c.params["rule"])
}

func createHARule(c *call) (any, error) {
	if c.ruleIndex() >= 0 {
		return nil, failf("create ha rule failed: HA rule '%s' already defined", c.params["rule"])
	}
	rule, err := c.editedRule(nil)
	if err != nil {
		return nil, failedTo("create ha rule failed:", err)
	}
	c.ha.rules = append(c.ha.rules, rule)
	c.haChanged()
	return nil, nil
}

func updateHARule(c *call) (any, error) {
	i := c.ruleIndex()
	if i < 0 {
		return nil, failf("update HA rules failed: HA rule '%s' does not exist", c.params["rule"])
	}
	rule, err := c.editedRule(c.ha.rules[i])
	if err != nil {
		return nil, failedTo("update HA rules failed:", err)
	}
	c.ha.rules[i] = rule
	c.haChanged()
	return nil, nil
}

func deleteHARule(c *call) (any, error) {
	if i := c.ruleIndex(); i >= 0 {
		c.ha.rules = slices.Delete(c.ha.rules, i, i+1)
	}
	return nil, nil
}

func (c *call) editedRule(old values) (values, error) {
	rule, err := c.edited(old, c.ha.digest())
	if err != nil {
		return nil, err
	}
	needed, foreign := "affinity", "nodes"
	if rule["type"] == nodeAffinity {
		needed, foreign = foreign, needed
	}
	sids := union(nil, rule["resources"])
	rule["resources"] = strings.Join(sids, ",")
	unmanaged := slices.DeleteFunc(sids, func(sid string) bool { return c.ha.resources[vmidOf(sid)] != nil })
	unknown := slices.DeleteFunc(sortedKeys(priorities(rule)), func(name string) bool { return c.findHost(name) != nil })
	switch problems := c.ruleProblems(rule); {
	case rule[needed] == "":
		return nil, failf("missing value for required option '%s'", needed)
	case rule.has(foreign):
		return nil, failf("unexpected property '%s'", foreign)
	case rule["resources"] == "":
		return nil, failf("no resources were specified")
	case len(unmanaged) > 0:
		return nil, failf("cannot use unmanaged resource(s) %s.", strings.Join(unmanaged, ", "))
	case len(unknown) > 0:
		return nil, failf("cannot use non-existent node(s) %s.", strings.Join(unknown, ", "))
	case len(problems) > 0:
		return nil, failf("400 Rule '%s' is invalid.\nresources: %s", rule["rule"], strings.Join(problems, ", "))
	}
	return rule, nil
}

// priorities reads the nodes of a rule or a group.
func priorities(entry values) map[string]int {
	byHost := map[string]int{}
	for _, node := range entry.list("nodes") {
		name, priority, _ := strings.Cut(node, ":")
		byHost[name], _ = strconv.Atoi(priority)
	}
	return byHost
}

func ranksHosts(rule values) bool {
	return len(slices.Compact(slices.Sorted(maps.Values(priorities(rule))))) > 1
}

// ruleProblems says why the HA manager would ignore a rule, given the others.
func (s *Server) ruleProblems(rule values) (problems []string) {
	if rule.flag("disable") {
		return nil
	}
	sids, ofNodes := rule.list("resources"), rule["type"] == nodeAffinity
	add := func(applies bool, problem string) {
		if applies && !slices.Contains(problems, problem) {
			problems = append(problems, problem)
		}
	}
	add(!ofNodes && len(sids) < 2, "rule is ineffective as there are less than two resources")
	// The manager counts the hosts that it has seen.
	add(rule["affinity"] == "negative" && len(sids) > len(s.hosts)*digit(s.manager.started), "rule defines more resources than available nodes")
	for _, other := range s.ha.rules {
		common := slices.DeleteFunc(other.list("resources"), func(sid string) bool { return !slices.Contains(sids, sid) })
		if other["rule"] == rule["rule"] || other.flag("disable") || len(common) == 0 {
			continue
		}
		switch otherOfNodes := other["type"] == nodeAffinity; {
		case ofNodes && otherOfNodes:
			add(true, "resource '"+common[0]+"' is already used in another node affinity rule")
		case ofNodes:
			add(ranksHosts(rule), "resources are in a resource affinity rule and cannot be in a node affinity rule with multiple priorities")
			add(other["affinity"] == "negative" && len(common) > len(priorities(rule)), "at least one resource is in a negative resource "+
				"affinity rule and this rule would restrict these to less nodes than available to the resources")
		case otherOfNodes:
			add(ranksHosts(other), "resources are in node affinity rules with multiple priorities")
			add(rule["affinity"] == "negative" && len(common) > len(priorities(other)), "two or more resources are restricted to less nodes than available to the resources")
		default:
			add(len(common) > 1 && other["affinity"] != rule["affinity"], "rule shares two or more resources with a "+other["affinity"]+" resource affinity rule")
		}
	}
	return problems
}

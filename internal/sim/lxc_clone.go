package sim

import (
	"cmp"
	"maps"
)

// cloneContainer locks the source, and writes the copy's config at once. Its disks are the source's until the task has copied them.
func cloneContainer(c *call) (any, error) {
	plan := clonePlan{id: c.params.integer("newid"), target: c.findHost(cmp.Or(c.params["target"], c.host.Name))}
	var err error
	if plan.source, err = c.checkedGuest(unlockedConfig); err != nil {
		return nil, err
	}
	plan.config, plan.full = maps.Clone(plan.source.config), c.params.flagOr("full", !plan.source.isTemplate())
	if err := cmp.Or(c.checkTargetPool(), c.checkContainerClone(plan)); err != nil {
		return nil, err
	}
	g := c.reserve(plan.id, "create")
	g.container = true
	c.copyFirewall(plan.source, g)
	for key, value := range plan.config {
		if family(key) == "net" {
			nic := vethFormat.parse(value)
			delete(nic, "hwaddr")
			value = printVeth(nic)
		}
		if key != "template" && !isUnused(key) {
			g.config[key] = value
		}
	}
	maps.Copy(g.config, c.containerSettings())
	plan.source.config["lock"] = "disk"
	return c.fork("vzclone", c.params["vmid"], func(t *call) error {
		defer delete(plan.source.config, "lock")
		t.params = maps.Clone(t.params)
		t.params["format"] = "raw"
		config := maps.Clone(g.config)
		err := t.work(t.cloneLatency(plan))
		if err == nil {
			err = t.cloneDrives(plan, config)
		}
		if err != nil {
			delete(t.guests, g.id)
			return failedTo("clone failed:", err)
		}
		delete(config, "lock")
		g.config, g.host = config, plan.target
		t.joinTargetPool(g)
		return nil
	}), nil
}

func (c *call) checkContainerClone(plan clonePlan) error {
	switch {
	case plan.target == nil:
		return c.unknownTarget()
	case c.guests[plan.id] != nil:
		return c.checkVMIDUnused(plan.id)
	case c.params.has("storage") && !plan.full:
		return failf("parameter 'storage' not allowed for linked clones")
	case plan.full && plan.source.running():
		return failf("Full clone of a running container is only possible from a snapshot")
	}
	for _, d := range drivesOf(plan.config) {
		m, err := c.activate(cmp.Or(c.params["storage"], d.storage()), plan.target)
		if err = cmp.Or(err, c.requireSpace(cmp.Or(c.params["storage"], d.storage()))); err != nil {
			return err
		}
		if !m.Shared && plan.target != c.host {
			return failf("can't clone CT to node '%s' (CT uses local storage)", plan.target.Name)
		}
	}
	if d, lacks := c.diskWithout("clone", plan.config, false); lacks && !plan.full {
		return failf("Linked clone feature for '%s' is not available", d.file())
	}
	return c.requireBridges(plan.config)
}

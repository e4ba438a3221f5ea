package sim

import "cmp"

func destroyGuest(c *call) (any, error) {
	_, err := c.checkedGuest(c.destroyable)
	if err = cmp.Or(c.refuseRootOptions(), err); err != nil {
		return nil, err
	}
	return c.guestTask("qmdestroy", (*call).destroy, c.destroyable, unlockedConfig), nil
}

func (c *call) destroyable(g *guest) error {
	switch err := g.checkUnprotected("can't remove VM " + g.subject()); {
	case err != nil:
		return err
	case c.ha.resources[g.id] != nil && !c.params.flag("purge"):
		return failf("unable to remove VM %d - used in HA resources and purge parameter not set.", g.id)
	case g.running():
		return failf("VM %d is running - destroy failed", g.id)
	}
	return nil
}

func (c *call) destroy(g *guest) error {
	if err := c.work(c.latency.Destroy); err != nil {
		return err
	}
	var owned []string
	for _, d := range g.allDrives() {
		if d.isCDROM() || !c.ownsVolume(g, d) {
			continue
		}
		if m, name, err := c.locate(d.file()); err == nil && g.isTemplate() && m.backsClones(name) {
			return failf("base volume '%s' is still in use by linked cloned", d.file())
		}
		owned = append(owned, d.file())
	}
	if c.params.flag("destroy-unreferenced-disks") {
		owned = append(owned, c.volumesNamedFor(g)...)
	}
	c.freeAll(union(owned, ""))
	// Proxmox next rewrites the configuration, which a quorum lost during the task has made read-only.
	if c.noQuorum {
		return c.readOnlyConfig("qemu-server")
	}
	c.access.revokePath(vmPath(g.id))
	c.unmanage(g.id, c.params.flag("purge"))
	delete(c.guests, g.id)
	return nil
}

// volumesNamedFor finds the disks that bear a guest's VMID, as far as its host can see.
func (c *call) volumesNamedFor(g *guest) (ids []string) {
	for name := range c.storages {
		m, err := c.activate(name, g.host)
		if err != nil || !m.holds("images") {
			continue
		}
		for _, v := range m.volumes {
			if v.owner == g.id {
				ids = append(ids, m.idOf(v))
			}
		}
	}
	return ids
}

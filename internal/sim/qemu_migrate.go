package sim

import "cmp"

func migrateGuest(c *call) (any, error) {
	target := c.findHost(c.params["target"])
	if target == c.host {
		return nil, badParam("target", "target is local node.")
	} else if target == nil {
		return nil, failf("no such cluster node '%s'", c.params["target"])
	}
	movable := func(g *guest) error {
		if g.running() && !c.params.flag("online") {
			return failf("can't migrate running VM without --online")
		}
		for _, d := range drivesOf(g.config) {
			if _, err := c.activate(d.storage(), target); err != nil && d.hasVolume() {
				return err
			}
		}
		return nil
	}
	if _, err := c.checkedGuest(unlockedConfig, movable); err != nil {
		return nil, err
	}
	return c.guestTask("qmigrate", func(t *call, g *guest) error {
		t.logf("starting migration of VM %d to node '%s' (%s)", g.id, target.Name, target.address())
		if err := t.work(t.latency.Task); err != nil {
			return err
		}
		// The exit status never says why. The log does.
		if err := t.migrate(g, target); err != nil {
			t.logf("ERROR: %v", err)
			return failf("migration aborted")
		}
		return nil
	}, unlockedConfig, movable), nil
}

func (c *call) migrate(g *guest, target *host) error {
	if target.offline {
		return failf("Can't connect to destination address using public key")
	}
	type move struct {
		from, to mount
		*volume
	}
	moves := map[string]move{}
	for _, d := range drivesAndUnusedOf(g.config) {
		if !d.hasVolume() {
			continue
		}
		from, v, err := c.findVolume(d.file())
		to, targetErr := c.activate(d.storage(), target)
		if err = cmp.Or(err, targetErr); err != nil {
			return err
		}
		if from.Shared {
			continue
		}
		if obstacle := c.migrationObstacle(g, d, v, to); obstacle != "" {
			return failf("can't migrate local disk '%s': %s", d.file(), obstacle)
		}
		moves[d.file()] = move{from, to, v}
	}
	var copied []move
	for _, m := range moves {
		if _, err := m.to.store(m.volumeName, m.contents); err != nil {
			for _, undo := range copied {
				delete(undo.to.volumes, undo.name)
			}
			return err
		}
		copied = append(copied, m)
	}
	for _, m := range copied {
		delete(m.from.volumes, m.name)
	}
	g.host = target
	return nil
}

func (c *call) migrationObstacle(g *guest, d drive, v *volume, to mount) string {
	switch {
	case d.isCDROM():
		return "local cdrom image"
	case v.owner != g.id:
		return "owned by other VM"
	case v.backing != "":
		return "it is a clone of '" + v.backing + "'"
	case g.running() && d.isDisk() && !c.params.flag("with-local-disks"):
		return "can't live migrate attached local disks without with-local-disks option"
	case to.volumes[v.name] != nil:
		return "the simulator does not model renaming a disk whose name is taken on the target"
	}
	return ""
}

package sim

func migrateContainer(c *call) (any, error) {
	target, err := c.migrationTarget()
	if err != nil {
		return nil, err
	}
	movable := func(g *guest) error {
		if g.running() && !c.params.flag("restart") && !c.params.flag("online") {
			return failf("can't migrate running container without --online or --restart")
		}
		return nil
	}
	if _, err := c.checkedGuest(movable); err != nil {
		return nil, err
	}
	return c.guestTask("vzmigrate", func(t *call, g *guest) error {
		if !g.running() {
			return t.migrate(g, target)
		}
		if t.params.flag("online") {
			return failf("lxc live migration is currently not implemented")
		}
		t.powerOff(g)
		err := t.migrate(g, target)
		// It starts again wherever it is now.
		if err := t.runContainer(g); err != nil {
			return err
		}
		return err
	}, unlockedConfig, movable), nil
}

package sim

import "time"

func startContainer(c *call) (any, error) {
	if g, _ := c.findGuest(); g != nil && g.running() {
		return nil, failf("CT %d already running", g.id)
	}
	return c.guestTask("vzstart", (*call).startContainer, unlockedConfig), nil
}

// startContainer tells no Hypervisor: nothing runs in a simulated container.
func (c *call) startContainer(g *guest) error {
	if g.isTemplate() {
		return failf("you can't start a CT if it's a template")
	}
	if err := c.work(c.latency.Start); err != nil {
		return err
	}
	return c.runContainer(g)
}

func (c *call) runContainer(g *guest) error {
	if g.running() {
		return nil
	}
	there := *c
	there.host = g.host
	if err := there.applyToContainer(g); err != nil {
		return err
	}
	volumes := map[string]*volume{}
	for _, d := range drivesOf(g.config) {
		var err error
		if _, volumes[d.slot], err = there.findVolume(d.file()); err != nil {
			return err
		}
	}
	for _, key := range slots(g.config, "net") {
		if err := g.host.checkNIC(key, g.config[key]); err != nil {
			return err
		}
	}
	g.pid, g.started, g.open = c.tasks.nextPID(), time.Now(), map[string]*volume{}
	for _, d := range drivesOf(g.config) {
		c.openVolume(g, d, volumes[d.slot])
	}
	return nil
}

// haltContainer is a stop or a shutdown, which differ only in their task's name.
func haltContainer(task string) func(*call) (any, error) {
	return func(c *call) (any, error) {
		if g, _ := c.findGuest(); g == nil || !g.running() {
			return nil, failf("CT %d not running", c.vmid())
		}
		return c.guestTask(task, func(t *call, g *guest) error {
			if err := t.work(t.latency.Stop); err != nil {
				return err
			}
			t.powerOff(g)
			return t.applyToContainer(g)
		}, unlockedConfig), nil
	}
}

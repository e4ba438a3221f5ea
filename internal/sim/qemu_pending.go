package sim

import (
	"slices"
	"strconv"
)

// unstage forgets the pending change of a key. A disk made for it stays, as an unused one.
func (c *call) unstage(g *guest, key string) {
	value, staged := g.pending[key]
	delete(g.pending, key)
	delete(g.deleting, key)
	if staged && isDrive(key) {
		c.detach(g, parseDrive(key, value))
	}
}

// applyPending applies all pending changes to a stopped VM, and to a running one those among the
// keys just changed that it can take. So a hot-plug that failed is tried again only when asked for again.
func (c *call) applyPending(g *guest, changed []string) error {
	due := func(key string, possible bool) bool { return !g.running() || possible && slices.Contains(changed, key) }
	problems := map[string]string{}
	note := func(key string, err error) {
		if err != nil && g.running() {
			problems[key] = "hotplug problem - " + err.Error() + "\n"
		} else if err != nil {
			problems[key] = "unable to apply pending change " + key + " : " + err.Error() + "\n"
		}
	}
	for _, key := range sortedKeys(g.deleting) {
		if due(key, options[key].live && !g.needsRestart(key)) {
			note(key, c.removeKey(g, key, g.deleting[key]))
		}
	}
	for _, key := range sortedKeys(g.pending) {
		if g.pending[key] == g.config[key] || due(key, options[key].live && !g.needsRestart(key) || g.changesMedium(key)) {
			note(key, c.commitKey(g, key))
		}
	}
	for _, d := range parseDrives(g.config, "unused") {
		if g.attaches(d.file()) {
			delete(g.config, d.slot)
		}
	}
	if len(problems) > 0 {
		return badParams(problems)
	}
	return nil
}

// changesMedium tells whether a pending value only swaps the disc in a CD-ROM drive.
func (g *guest) changesMedium(key string) bool {
	return isDrive(key) && parseDrive(key, g.config[key]).isCDROM() && parseDrive(key, g.pending[key]).isCDROM()
}

func (g *guest) attaches(volume string) bool {
	return slices.ContainsFunc(append(drivesOf(g.config), drivesOf(g.pending)...), func(d drive) bool { return d.file() == volume })
}

func (c *call) commitKey(g *guest, key string) error {
	old, value := g.config[key], g.pending[key]
	if g.running() && family(key) == "net" && old != value {
		if err := g.host.checkNIC(key, value); err != nil {
			return err
		}
	}
	if g.running() && isDrive(key) && !isUnused(key) {
		if err := c.replaceDrive(g, parseDrive(key, value)); err != nil {
			return err
		}
	}
	g.config[key] = value
	delete(g.pending, key)
	if old != "" && isDrive(key) && !isUnused(key) {
		c.detach(g, parseDrive(key, old))
	}
	return nil
}

// removeKey deletes a key. With destroy, a drive's volume goes too if the VM owns it.
func (c *call) removeKey(g *guest, key string, destroy bool) error {
	if err := c.unplug(g, key); err != nil {
		return err
	}
	value := g.config[key]
	delete(g.config, key)
	if isDrive(key) {
		if d := parseDrive(key, value); !destroy {
			c.detach(g, d)
		} else if err := c.destroyDrive(g, d); err != nil {
			g.config[key] = value
			return err
		}
	}
	delete(g.deleting, key)
	return nil
}

func (c *call) destroyDrive(g *guest, d drive) error {
	if d.isCDROM() || !c.ownsVolume(g, d) {
		return nil
	}
	if err := c.requireSpace(d.storage()); err != nil {
		return err
	}
	if g.attaches(d.file()) || g.inSnapshot(d.file()) {
		return failf("unable to delete '%s' - volume is still in use (snapshot?)", d.file())
	}
	return c.freeVolume(d.file())
}

// detach lists a disk that the VM owns, and no longer uses, as unused. A cloud-init drive is destroyed.
func (c *call) detach(g *guest, d drive) {
	listed := slices.ContainsFunc(parseDrives(g.config, "unused"), func(other drive) bool { return other.file() == d.file() })
	if listed || d.isCDROM() || !c.ownsVolume(g, d) || g.attaches(d.file()) {
		return
	}
	if d.isCloudInit() {
		c.freeAll([]string{d.file()})
		return
	}
	g.listUnused(d.file())
}

func (g *guest) listUnused(id string) {
	for n := 0; ; n++ {
		if key := "unused" + strconv.Itoa(n); !g.config.has(key) {
			g.config[key] = id
			return
		}
	}
}

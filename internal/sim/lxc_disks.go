package sim

import (
	"cmp"
	"strconv"
	"strings"
)

func resizeContainer(c *call) (any, error) {
	checks := []func(*guest) error{unlockedConfig, c.unmodified("digest"), c.checkContainerGrows}
	if _, err := c.checkedGuest(checks...); err != nil {
		return nil, err
	}
	return c.guestTask("resize", (*call).resize, checks...), nil
}

// checkContainerGrows refuses the size that a disk has, which a VM takes.
func (c *call) checkContainerGrows(g *guest) error {
	d := c.movedDrive(g)
	_, v, err := c.findVolume(d.file())
	if err != nil {
		return err
	}
	switch size := parseSize(c.params["size"]); {
	case v.owner != g.id:
		return failf("can't resize mount point owned by another container (%d)", v.owner)
	case strings.HasPrefix(c.params["size"], "+"):
	case size < v.size:
		return failf("unable to shrink disk size")
	case size == v.size:
		return failf("disk is already at specified size")
	}
	return c.requireSpace(d.storage())
}

func reassignMount(c *call) (any, error) {
	id, from := c.params.integer("target-vmid"), c.params["volume"]
	to := cmp.Or(c.params["target-volume"], from)
	reassignable := func(g *guest) error { return c.checkMountReassignment(g, c.guests[id], from, to) }
	_, err := c.checkedGuest(reassignable)
	if err = cmp.Or(c.require(vmPath(id), "VM.Config.Disk"), err); err != nil {
		return nil, err
	}
	return c.fork("move_volume", c.params["vmid"]+"-"+from+">"+strconv.Itoa(id)+"-"+to, func(t *call) error {
		return t.withGuest(func(t *call, g *guest) error {
			return t.exclusively(id, func() error {
				if err := cmp.Or(t.work(t.latency.Task), reassignable(g)); err != nil {
					return err
				}
				d := parseDrive(to, g.config[from])
				m, v, err := t.findVolume(d.file())
				if err == nil {
					err = t.withStorageLock(m, func() error { return t.rename(m, v, id) })
				}
				if err != nil {
					return err
				}
				delete(g.config, from)
				d.point(m, v)
				return t.changeContainer(t.guests[id], values{to: d.String()})
			})
		})
	}), nil
}

func (c *call) checkMountReassignment(g, target *guest, from, to string) error {
	switch {
	case from == "rootfs" || to == "rootfs":
		return failf("Cannot move to/from 'rootfs'")
	case target == nil || !target.container:
		return failf("could not find CT %s", c.params["target-vmid"])
	case target == g:
		return unmodelled("moving a volume within a container")
	case target.host != g.host:
		return failf("Both containers need to be on the same node (%s != %s)", g.host.Name, target.host.Name)
	}
	switch err := c.checkBothWritable("Container", g, target); {
	case err != nil:
		return err
	case g.isTemplate() || target.isTemplate():
		return failf("Can't move volumes from or to template CT")
	case !g.config.has(from):
		return failf("volume '%s' for container '%d' does not exist", from, g.id)
	case target.config.has(to):
		return failf("Target volume key '%s' is already in use for container '%d'", to, target.id)
	case g.running():
		return failf("Cannot move in-use volume while the source CT is running - detach or shutdown first")
	}
	return c.requireSpace(parseDrive(from, g.config[from]).storage())
}

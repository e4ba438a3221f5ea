package sim

import (
	"cmp"
	"strings"
)

func resizeDisk(c *call) (any, error) {
	if err := c.refuseRootOptions(); err != nil {
		return nil, err
	}
	return c.guestTask("resize", (*call).resize, c.sameDigest, unlockedConfig), nil
}

func (c *call) resize(g *guest) error {
	if err := c.work(c.latency.Task); err != nil {
		return err
	}
	slot := c.params["disk"]
	d := parseDrive(slot, g.config[slot])
	if !g.config.has(slot) {
		return failf("disk '%s' does not exist", slot)
	} else if !d.isDisk() {
		return failf("you can't resize a cdrom")
	}
	m, v, err := c.findVolume(d.file())
	if err = cmp.Or(c.requireSpace(d.storage()), err); err != nil {
		return err
	}
	amount, relative := strings.CutPrefix(c.params["size"], "+")
	size := parseSize(amount)
	if relative {
		size += v.size
	}
	if size < v.size {
		return failf("shrinking disks is not supported")
	} else if size == v.size {
		return nil
	}
	if err := c.grow(m, v, size); err != nil {
		return err
	}
	d.values["size"] = formatSize(size)
	g.config[slot] = d.String()
	return nil
}

package sim

import (
	"cmp"
	"fmt"
)

func moveRoutes() []route {
	slot := text.matching(`(ide|sata|scsi|virtio|efidisk|unused)\d+`)
	return []route{{endpoint: "POST" + guestPath + "/move_disk", allow: onGuest("VM.Config.Disk"), run: moveDisk, params: schema{
		"disk": slot.required(), "digest": text.upTo(40), "storage": storageID, "format": diskFormat, "delete": boolean,
		"target-vmid": vmID, "target-disk": slot, "target-digest": text.upTo(40),
	}}}
}

func moveDisk(c *call) (any, error) {
	problem := "both 'storage' and 'target-vmid' missing, either needs to be set"
	switch toGuest, toStorage := c.params.has("target-vmid"), c.params.has("storage"); {
	case toGuest && toStorage:
		problem = "either set 'storage' or 'target-vmid', but not both"
	case toGuest:
		return c.reassignDisk()
	case toStorage:
		checks := []func(*guest) error{unlockedConfig, c.unmodified("digest"), c.checkStorageMove}
		_, err := c.checkedGuest(checks...)
		if err = cmp.Or(c.requireSpace(c.params["storage"]), err); err != nil {
			return nil, err
		}
		return c.guestTask("qmmove", (*call).moveToStorage, checks...), nil
	}
	return nil, badParams(map[string]string{"target-vmid": problem, "storage": problem})
}

func (c *call) movedDrive(g *guest) drive {
	return parseDrive(c.params["disk"], g.config[c.params["disk"]])
}

func (c *call) checkStorageMove(g *guest) error {
	d := c.movedDrive(g)
	_, name, err := c.parseVolumeID(d.file())
	switch {
	case !g.config.has(d.slot):
		return failf("disk '%s' does not exist", d.slot)
	case d.isCDROM():
		return failf("you can't move a cdrom")
	case err != nil:
		return err
	case d.storage() == c.params["storage"] && cmp.Or(c.params["format"], name.format) == name.format:
		return failf("you can't move to the same storage with same format")
	case g.inSnapshot(d.file()) && c.params.flag("delete"):
		return failf("you can't move a disk with snapshots and delete the source")
	}
	_, err = c.activate(c.params["storage"], c.host)
	return cmp.Or(err, c.checkHoldsImages(c.params["storage"]))
}

// moveToStorage gives the guest a copy that it owns, whoever owned the original.
func (c *call) moveToStorage(g *guest) error {
	if err := c.work(c.latency.Import); err != nil {
		return err
	}
	old, d := c.movedDrive(g), c.movedDrive(g)
	_, v, err := c.findVolume(old.file())
	target, targetErr := c.activate(c.params["storage"], c.host)
	if err = cmp.Or(err, targetErr); err != nil {
		return err
	}
	from, _ := c.sourceOf(v, "", g)
	if err := c.copyDisk(d, from, target, g.id, c.params["format"]); err != nil {
		return failedTo("storage migration failed:", err)
	}
	g.config[d.slot] = d.String()
	if _, copied, err := c.findVolume(d.file()); err == nil && g.open[d.slot] != nil {
		c.eject(g, d.slot)
		c.plug(g, d, copied)
	}
	if c.params.flag("delete") {
		c.freeAll([]string{old.file()})
	} else {
		g.listUnused(old.file())
	}
	return nil
}

func (c *call) reassignDisk() (any, error) {
	id, slot := c.params.integer("target-vmid"), cmp.Or(c.params["target-disk"], c.params["disk"])
	if err := c.require(vmPath(id), "VM.Config.Disk"); err != nil {
		return nil, err
	} else if id == c.vmid() {
		return nil, badParam("target-vmid", "must be different than source VMID to reassign disk")
	}
	reassignable := func(g *guest) error { return c.checkReassignment(g, c.guests[id], slot) }
	if _, err := c.checkedGuest(reassignable); err != nil {
		return nil, err
	}
	return c.fork("qmmove", fmt.Sprintf("%d-%s>%d-%s", c.vmid(), c.params["disk"], id, slot), func(t *call) error {
		return t.withGuest(func(t *call, g *guest) error {
			return t.exclusively(id, func() error {
				if err := reassignable(g); err != nil {
					return err
				}
				return t.reassign(g, t.guests[id], slot)
			})
		})
	}), nil
}

func (c *call) checkReassignment(g, target *guest, slot string) error {
	if target == nil {
		return failf("could not find target VM %s", c.params["target-vmid"])
	} else if target.host != g.host {
		return failf("Both VMs need to be on the same node (%s != %s)", g.host.Name, target.host.Name)
	}
	d := c.movedDrive(g)
	switch err := c.checkBothWritable("VM", g, target); {
	case err != nil:
		return err
	case g.isTemplate() || target.isTemplate():
		return failf("Can't move disks from or to template VMs")
	case !g.config.has(d.slot):
		return failf("Disk '%s' for VM '%d' does not exist", d.slot, g.id)
	case target.config.has(slot):
		return failf("Target disk key '%s' is already in use for VM '%d'", slot, target.id)
	case !d.isDisk():
		return failf("CD drive contents can't be moved to another VM")
	case g.inSnapshot(d.file()):
		return failf("Can't move disk used by a snapshot to another VM")
	case g.running() && !isUnused(d.slot):
		return failf("Cannot move disk to another VM while the source VM is running - detach first")
	}
	return c.requireSpace(d.storage())
}

// checkBothWritable checks the locks and digests of the two guests between which a disk moves.
func (c *call) checkBothWritable(noun string, g, target *guest) error {
	return cmp.Or(unlockedConfig(g), unlockedConfig(target),
		failedTo(noun+" "+g.subject()+":", c.checkDigest("digest", g.digest())),
		failedTo(noun+" "+target.subject()+":", c.checkDigest("target-digest", target.digest())))
}

// reassign renames a disk for its new owner, whoever owned it before.
func (c *call) reassign(g, target *guest, slot string) error {
	if err := c.work(c.latency.Task); err != nil {
		return err
	}
	d := c.movedDrive(g)
	m, v, err := c.findVolume(d.file())
	if err != nil {
		return err
	}
	if err := c.withStorageLock(m, func() error { return c.rename(m, v, target.id) }); err != nil {
		return err
	}
	delete(g.config, d.slot)
	if order, had := bootOrderWithout(g.config["boot"], d.slot); had {
		g.config["boot"] = order
	}
	if isUnused(slot) {
		target.config[slot] = m.idOf(v)
		return nil
	}
	d.point(m, v)
	target.pending[slot] = d.String()
	return c.applyPending(target, []string{slot})
}

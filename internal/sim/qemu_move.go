package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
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
		if err = cmp.Or(c.require("/storage/"+c.params["storage"], "Datastore.AllocateSpace"), err); err != nil {
			return nil, err
		}
		return c.guestTask("qmmove", (*call).moveToStorage, checks...), nil
	}
	return nil, badParams(map[string]string{"target-vmid": problem, "storage": problem})
}

func (c *call) unmodified(param string) func(*guest) error {
	return func(g *guest) error {
		if digest := c.params[param]; digest != "" && digest != g.digest() {
			return failf("detected modified configuration - file changed by other user? Try again.")
		}
		return nil
	}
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
	switch err := cmp.Or(unlockedConfig(g), unlockedConfig(target),
		failedTo("VM "+g.subject()+":", c.unmodified("digest")(g)), failedTo("VM "+target.subject()+":", c.unmodified("target-digest")(target))); {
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
	return c.require("/storage/"+d.storage(), "Datastore.AllocateSpace")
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
	if order := bootFormat.parse(g.config["boot"]).list("order"); slices.Contains(order, d.slot) {
		g.config["boot"] = printBootOrder(slices.DeleteFunc(order, func(device string) bool { return device == d.slot }))
	}
	if isUnused(slot) {
		target.config[slot] = m.idOf(v)
		return nil
	}
	d.point(m, v)
	target.pending[slot] = d.String()
	return c.applyPending(target, []string{slot})
}

func (c *call) rename(m mount, v *volume, owner int) error {
	filename := ""
	if m.Type == "drbd" {
		resource, _, _ := strings.Cut(v.name, "_")
		if !strings.HasPrefix(resource, "pm-") {
			return failf("rename_volume only possible for uuid disk names")
		}
		filename = fmt.Sprintf("%s_%d", resource, owner)
	}
	name, err := m.newName(owner, filename, v.format)
	if err != nil {
		return err
	}
	c.report(MovedInUse, m.idOf(v), c.usersOf(v))
	delete(m.volumes, v.name)
	v.name, v.owner = name.name, owner
	m.add(v)
	return nil
}

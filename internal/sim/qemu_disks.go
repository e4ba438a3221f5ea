package sim

import (
	"cmp"
	"strings"
	"time"
)

const cloudInitSize = 4 * mib

// checkDrives makes the checks on new drive values that come before any task.
func (c *call) checkDrives(settings values) error {
	for _, d := range drivesAndUnusedOf(settings) {
		if d.contradictory() {
			return badParam(d.slot, "unable to parse drive options")
		}
		size, isNew := d.newSize()
		if d.has("import-from") && (!isNew || size != 0) {
			return badParam(d.slot, "'import-from' requires special syntax - use <storage ID>:0,import-from=<source>")
		}
		if err := cmp.Or(c.checkDriveFile(d), c.checkImportSource(d)); err != nil {
			return err
		}
	}
	return nil
}

func (c *call) checkDriveFile(d drive) error {
	_, isNew := d.newSize()
	switch {
	case d.file() == "none" || d.file() == d.storage()+":cloudinit":
		return nil
	case d.file() == "cdrom":
		return c.require("/", "Sys.Console")
	case isNew && !d.isCDROM() && !isUnused(d.slot):
		return cmp.Or(c.requireSpace(d.storage()), c.checkHoldsImages(d.storage()))
	}
	if err := c.requireVolume(d.file(), c.vmid()); err != nil {
		return err
	}
	_, name, err := c.parseVolumeID(d.file())
	if name.content == "iso" && !d.isCDROM() {
		return badParam(d.slot, "explicit 'media=cdrom' is required for iso images")
	}
	if name.content != "images" && name.content != "iso" {
		return badParam(d.slot, "content type needs to be 'images' or 'iso'")
	}
	return err
}

func (c *call) checkHoldsImages(name string) error {
	storage, err := c.findStorage(name)
	if err == nil && !storage.holds("images") {
		return badParam("storage", "storage '%s' does not support vm images", name)
	}
	return err
}

func (c *call) checkImportSource(d drive) error {
	source := d.values["import-from"]
	if source == "" {
		return nil
	}
	if !strings.HasPrefix(source, "/") {
		switch _, name, err := c.parseVolumeID(source); {
		case err != nil:
			return err
		case name.content == "images":
			return c.require(vmPath(name.owner), "VM.Clone")
		case name.content != "import":
			return badParam(d.slot, "%s has wrong type '%s' - needs to be 'images' or 'import'", source, name.content)
		}
	}
	return c.requireVolume(source, c.vmid())
}

// diskLatency is the time that the new disks among some settings take.
func (c *call) diskLatency(settings values) (total time.Duration) {
	for _, d := range drivesOf(settings) {
		if d.has("import-from") {
			total += c.latency.Import
		} else if _, isNew := d.newSize(); isNew {
			total += c.latency.Task
		}
	}
	return total
}

// provide finds or makes the volume that a drive asks for, and points the drive at it. It returns the
// id of a volume that it made. others is the rest of the VM's config.
func (c *call) provide(d drive, others values) (made string, err error) {
	if !d.hasVolume() {
		delete(d.values, "size")
		return "", nil
	}
	if d.isCloudInit() {
		for _, other := range drivesOf(others) {
			if other.slot != d.slot && other.isCloudInit() {
				return "", failf("%s - cloud-init drive is already attached at '%s'", d.slot, other.slot)
			}
		}
	}
	size, isNew := d.newSize()
	if !isNew && d.file() != d.storage()+":cloudinit" {
		return "", c.attachExisting(d)
	}
	m, err := c.activate(d.storage(), c.host)
	if err != nil {
		return "", err
	}
	switch {
	case d.isCloudInit():
		err = c.makeCloudInit(d, m, c.vmid())
	case d.has("import-from"):
		err = c.importDisk(d, m)
	case d.isEFI():
		err = c.makeEFIDisk(d, m)
	default:
		err = c.makeBlank(d, m, size, others.flag("template"))
	}
	if err != nil {
		return "", err
	}
	c.logf("%s: successfully created disk '%s'", d.slot, d)
	return d.file(), nil
}

func (c *call) attachExisting(d drive) error {
	_, v, err := c.findVolume(d.file())
	if err != nil {
		return err
	}
	if format := d.values["format"]; format != "" && format != v.format {
		return failf("drive '%s' - volume '%s' - 'format=%s' option different from storage format '%s'", d.slot, d.file(), format, v.format)
	}
	d.values["size"] = formatSize(v.size)
	return nil
}

func (c *call) makeBlank(d drive, m mount, size int64, ofTemplate bool) error {
	v, err := c.allocate(m, c.vmid(), "", d.values["format"], contents{size: size})
	if err != nil {
		return err
	}
	if ofTemplate {
		m.makeBase(v)
	}
	d.point(m, v)
	// The config has the size that was asked for, even where the storage rounded it up.
	d.values["size"] = formatSize(size)
	return nil
}

// makeEFIDisk takes the size of the firmware's variable store, whatever was asked for.
func (c *call) makeEFIDisk(d drive, m mount) error {
	size := 128 * kib
	if d.values["efitype"] == "4m" {
		size = 528 * kib
	}
	v, err := c.allocate(m, c.vmid(), "", d.values["format"], contents{size: size})
	if err == nil {
		d.point(m, v)
	}
	return err
}

func (c *call) makeCloudInit(d drive, m mount, owner int) error {
	format := m.nearestFormat(cmp.Or(d.values["format"], "qcow2"))
	v, err := c.allocate(m, owner, m.diskFileName(owner, "cloudinit", format), format, contents{size: cloudInitSize})
	if err != nil {
		return err
	}
	d.point(m, v)
	d.values["media"] = "cdrom"
	delete(d.values, "size")
	return nil
}

// importDisk leaves an ordinary disk even in a VM created with template=1, so that such a template
// has no linked clones.
func (c *call) importDisk(d drive, target mount) error {
	id := d.values["import-from"]
	m, name, err := c.locate(id)
	if err != nil {
		return err
	}
	source, owner := m.volumes[name.name], c.guests[name.owner]
	switch {
	case source == nil && name.content == "import":
		return failf("failed to stat '%s'", m.pathOf(name))
	case source == nil || source.size == 0:
		err = failf("could not get size of %s", id)
	case owner != nil && owner.host != c.host:
		err = failf("owner VM %d not on local node", owner.id)
	default:
		c.logf("create full clone of drive (%s)", id)
		from, _ := c.sourceOf(source, "", owner)
		err = c.copyDisk(d, from, target, c.vmid(), d.values["format"])
	}
	return failedTo("cannot import from '"+id+"' -", err)
}

// freeAll removes volumes, warning of those that it cannot.
func (c *call) freeAll(ids []string) {
	for _, id := range ids {
		if err := c.freeVolume(id); err != nil {
			c.warnf("Could not remove disk '%s', check manually: %v", id, err)
		}
	}
}

// ownsVolume goes by the VMID in the volume's name, which is all that Proxmox knows of ownership.
func (s *Server) ownsVolume(g *guest, d drive) bool {
	_, name, err := s.parseVolumeID(d.file())
	return err == nil && name.owner == g.id
}

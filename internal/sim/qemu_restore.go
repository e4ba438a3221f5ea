package sim

import (
	"cmp"
	"maps"
	"strings"

	"github.com/google/uuid"
)

var restoration = schema{"archive": text.upTo(255), "storage": storageID, "force": boolean.requiring("archive"), "unique": boolean.requiring("archive")}

// mayRestoreInPlace is the one way to POST a guest without VM.Allocate.
func mayRestoreInPlace(c *call) error {
	if !c.params.flag("force") || !c.params.has("archive") || c.guests[c.vmid()] == nil {
		return forbidden("")
	}
	return c.require(vmPath(c.vmid()), "VM.Backup")
}

// restoreGuest is qmrestore. What fails in its task leaves the VM behind, unlocked.
func restoreGuest(c *call) (any, error) {
	overrides, err := c.settings()
	if err = cmp.Or(err, c.checkRestore(overrides)); err != nil {
		return nil, err
	}
	failed := "unable to restore VM " + c.params["vmid"] + " -"
	g := c.guests[c.vmid()]
	switch {
	case g == nil:
		g = c.reserve(c.vmid(), "create")
	case !c.params.flag("force") || g.host != c.host || g.container:
		return nil, failf("%s VM %d already exists on node '%s'", failed, g.id, g.host.Name)
	case len(g.snapshots) > 0:
		return nil, unmodelled("a restore over a VM with snapshots")
	default:
		if err := unlockedConfig(g); err != nil {
			return nil, failedTo(failed, err)
		}
		g.config["lock"] = "create"
	}
	return c.fork("qmrestore", g.subject(), func(t *call) error {
		defer func() { delete(g.config, "lock") }()
		if err := g.checkUnprotected(failed); err != nil {
			return err
		} else if g.running() {
			return failf("%s vm is running", failed)
		}
		return t.withFileLock(g.id, false, t.briefLockTimeout(), func() error { return t.restore(g, overrides) })
	}), nil
}

func (c *call) checkRestore(overrides values) error {
	if c.params.flag("start") || c.params.flag("ha-managed") {
		return unmodelled("starting a VM with its restore")
	}
	if storage := c.params["storage"]; storage != "" {
		if err := c.requireSpace(storage); err != nil {
			return err
		}
	}
	if drives := drivesAndUnusedOf(overrides); len(drives) > 0 {
		return badParam(drives[0].slot, "option conflicts with option 'archive'")
	}
	id := c.params["archive"]
	if _, name, err := c.parseVolumeID(id); err == nil && name.content != "backup" {
		return failf("unable to use volume %s - content type needs to be 'backup'", id)
	}
	return cmp.Or(c.requireVolume(id, c.vmid()), c.requireOptions(sortedKeys(overrides)))
}

func (c *call) restore(g *guest, overrides values) error {
	_, file, err := c.findVolume(c.params["archive"])
	if err != nil {
		return err
	}
	a := file.archive
	config := c.restoredConfig(a)
	maps.Copy(config, overrides)
	if config.flag("template") {
		return unmodelled("the restore of a template")
	}
	if err := cmp.Or(c.requireBridges(config), c.work(c.latency.Import)); err != nil {
		return err
	}
	targets := map[string]mount{}
	for slot, disk := range a.disks {
		storage := cmp.Or(c.params["storage"], disk.storage)
		if targets[slot], err = c.activate(storage, c.host); err != nil {
			return err
		} else if !targets[slot].holds("images") {
			return failf("Content type 'images' is not available on storage '%s'", storage)
		} else if err := c.requireSpace(storage); err != nil {
			return err
		}
	}
	// Of the VM's own disks, those in the archive's slots are deleted, and the others become unused.
	var kept, made []string
	for _, d := range drivesAndUnusedOf(g.config) {
		if _, replaced := a.disks[d.slot]; replaced && d.isDisk() && c.ownsVolume(g, d) {
			c.freeAll([]string{d.file()})
		} else if c.ownsVolume(g, d) {
			kept = append(kept, d.file())
		}
	}
	g.config, g.pending, g.deleting = values{"memory": "128", "lock": "create"}, values{}, map[string]bool{}
	for _, slot := range sortedKeys(a.disks) {
		d := parseDrive(slot, config[slot])
		if err := c.copyDisk(d, a.disks[slot].source, targets[slot], g.id, ""); err != nil {
			c.freeAll(made)
			return err
		}
		made, config[slot] = append(made, d.file()), d.String()
	}
	g.config = config
	for _, id := range kept {
		if !g.attaches(id) {
			g.listUnused(id)
		}
	}
	c.joinTargetPool(g)
	return nil
}

// restoredConfig comments out the drives with backup=0, which makes them part of the notes.
func (c *call) restoredConfig(a *archive) values {
	config := maps.Clone(a.config)
	for _, d := range drivesOf(config) {
		if !d.flagOr("backup", true) {
			config["description"] = strings.TrimLeft(config["description"]+"\n"+d.slot+": "+config[d.slot], "\n")
			delete(config, d.slot)
		}
	}
	if config.has("vmgenid") && config["vmgenid"] != "0" {
		config["vmgenid"] = uuid.NewString()
	}
	if !c.params.flag("unique") {
		return config
	}
	renewMACs(config)
	if config.has("smbios1") {
		config["smbios1"] = withNewUUID(config["smbios1"])
	}
	return config
}

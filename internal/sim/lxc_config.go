package sim

import (
	"cmp"
	"maps"
	"slices"
)

func updateContainer(c *call) (any, error) {
	changes, deleted := c.containerSettings(), c.params.list("delete")
	if len(changes)+len(deleted) == 0 {
		return nil, failf("no options specified")
	}
	for _, key := range deleted {
		if _, known := containerOptions[key]; !known {
			return nil, badParam("delete", "unknown option '%s'", key)
		} else if changes.has(key) {
			return nil, badParam("delete", "you can't use '-%s' and -delete %[1]s' at the same time", key)
		}
		changes[key] = ""
	}
	return nil, c.withGuest(func(c *call, g *guest) error {
		if err := c.requireContainerChanges(g.config, changes, g.config.flag("unprivileged")); err != nil {
			return err
		}
		for _, key := range sortedKeys(changes) {
			if err := c.checkContainerChange(g, key, changes[key]); err != nil {
				return err
			}
		}
		if err := c.work(c.diskLatency(changes)); err != nil {
			return err
		}
		return c.changeContainer(g, changes)
	}, unlockedConfig, c.unmodified("digest"))
}

func (c *call) checkContainerChange(g *guest, key, value string) error {
	isMount := family(key) == "mp" || key == "rootfs"
	switch {
	case value == "" && slices.Contains([]string{"memory", "rootfs", "ostype"}, key):
		return failf("unable to delete required option '%s'", key)
	case key == "unprivileged":
		return failf("unable to modify read-only option: '%s'", key)
	case value == "" && (isMount || isUnused(key)):
		return g.checkUnprotected("can't remove CT " + g.subject() + " drive '" + key + "'")
	case !isMount:
		return nil
	}
	storage, err := c.findStorage(parseDrive(key, value).storage())
	if err == nil && !storage.holds("rootdir") {
		err = failf("storage '%s' does not allow content type 'rootdir' (Container)", storage.Name)
	}
	return cmp.Or(g.checkUnprotected("can't update CT "+g.subject()+" drive '"+key+"'"), err)
}

// changeContainer writes all of the changes or, unlike for a VM, none.
func (c *call) changeContainer(g *guest, changes values) error {
	next := *g
	next.config, next.pending, next.deleting = maps.Clone(g.config), maps.Clone(g.pending), maps.Clone(g.deleting)
	for key, value := range changes {
		delete(next.pending, key)
		delete(next.deleting, key)
		if value == "" && next.config.has(key) {
			next.deleting[key] = false
		} else if value != "" && value != next.config[key] {
			next.pending[key] = value
		}
	}
	if err := c.applyToContainer(&next); err != nil {
		return err
	}
	g.config, g.pending, g.deleting = next.config, next.pending, next.deleting
	return nil
}

// applyToContainer applies what is pending, as far as a running container can take it.
func (c *call) applyToContainer(g *guest) error {
	for _, key := range sortedKeys(g.deleting) {
		if g.running() && !containerOptions[key].live && !isUnused(key) {
			continue
		}
		d := parseDrive(key, g.config[key])
		if family(key) == "mp" {
			g.listUnused(d.file())
		} else if isUnused(key) && c.ownsVolume(g, d) && !g.attaches(d.file()) {
			if err := c.freeVolume(d.file()); err != nil {
				return badParam(key, "unable to apply pending change %s : %v", key, err)
			}
		}
		delete(g.config, key)
		delete(g.deleting, key)
	}
	for _, key := range sortedKeys(g.pending) {
		isMount := family(key) == "mp"
		if g.running() && !containerOptions[key].live && (!isMount || g.config.has(key)) {
			continue
		}
		// A root disk is neither allocated nor looked for, and the one that it replaces is not listed as unused.
		if isMount {
			if err := c.applyMount(g, parseDrive(key, g.pending[key])); err != nil {
				return badParam(key, "unable to apply pending change %s : %v", key, err)
			}
		}
		g.config[key] = g.pending[key]
		delete(g.pending, key)
	}
	maps.DeleteFunc(g.config, func(key, value string) bool { return isUnused(key) && g.attaches(value) })
	return nil
}

func (c *call) applyMount(g *guest, d drive) error {
	v, err := c.provideMount(g, d)
	if err != nil {
		return err
	}
	if g.config.has(d.slot) {
		g.listUnused(parseDrive(d.slot, g.config[d.slot]).file())
	}
	if g.pending[d.slot] = d.String(); g.running() {
		c.openVolume(g, d, v)
	}
	return nil
}

// provideMount finds or makes the volume that a mount point asks for, and points at it.
func (c *call) provideMount(g *guest, d drive) (*volume, error) {
	size, isNew := d.newSize()
	if !isNew {
		m, v, err := c.findVolume(d.file())
		if err == nil {
			d.point(m, v)
		}
		return v, err
	}
	m, err := c.activate(d.storage(), c.host)
	if err != nil {
		return nil, err
	}
	if size = size / mib * mib; m.Type == "zfspool" || size == 0 {
		return nil, unmodelled("a container's subvolumes")
	}
	v, err := c.allocate(m, g.id, "", "raw", contents{size: size})
	if err == nil {
		d.point(m, v)
		d.values["size"] = formatSize(size)
	}
	return v, err
}

package sim

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"io"
	"maps"
	"path"
	"regexp"
)

var (
	publicKeys = text.like(`(\s*\S+ [A-Za-z0-9+/]+=*( .*)?\n?)*`, "SSH public key validation error")
	osID       = regexp.MustCompile(`(?m)^ID="?(\w+)`)
)

func createContainer(c *call) (any, error) {
	config, archive := c.containerSettings(), c.params["ostemplate"]
	unprivileged := config.flagOr("unprivileged", c.major >= 9)
	delete(config, "unprivileged")
	var err error
	if !unprivileged && c.major >= 9 {
		err = c.require("/", "Sys.Modify")
	}
	if !config.has("rootfs") {
		err = unmodelled("a container without rootfs")
	}
	err = cmp.Or(err, c.checkVMIDUnused(c.vmid()), c.checkTargetPool(), c.requireOnGuest("VM.Allocate"),
		c.requireContainerChanges(nil, config, unprivileged), c.checkArchive(archive))
	for _, d := range drivesOf(config) {
		err = cmp.Or(err, c.checkHoldsContainers(d.storage()))
	}
	if err != nil {
		return nil, err
	}
	if unprivileged {
		config["unprivileged"] = "1"
	}
	g := c.reserve(c.vmid(), "create")
	g.container = true
	return c.fork("vzcreate", g.subject(), func(t *call) error {
		err := t.exclusively(g.id, func() error { return t.unpack(g, config, archive) })
		if err != nil {
			delete(t.guests, g.id)
		}
		return failedTo("unable to create CT "+g.subject()+" -", err)
	}), nil
}

// checkArchive does not look for the file, which only the task does.
func (c *call) checkArchive(id string) error {
	if _, name, err := c.parseVolumeID(id); err == nil && name.content != "vztmpl" {
		return failf("unable to use volume %s - content type needs to be 'vztmpl'", id)
	}
	return c.requireVolume(id, c.vmid())
}

func (c *call) checkHoldsContainers(storage string) error {
	m, err := c.activate(storage, c.host)
	if err == nil && !m.holds("rootdir") {
		return badParam("storage", "storage '%s' does not support container directories", storage)
	}
	return cmp.Or(err, c.requireSpace(storage))
}

// unpack gives a reserved container its disks and config, or leaves nothing behind.
func (c *call) unpack(g *guest, config values, archive string) error {
	if err := c.work(c.latency.Import); err != nil {
		return err
	}
	_, source, err := c.findVolume(archive)
	if err != nil {
		return err
	}
	var made []string
	for _, d := range drivesOf(config) {
		_, isNew := d.newSize()
		if _, err := c.provideMount(g, d); err != nil {
			c.freeAll(made)
			return err
		}
		if config[d.slot] = d.String(); isNew {
			made = append(made, d.file())
		}
	}
	g.config = values{"arch": "amd64", "ostype": distributionIn(source.contents), "hostname": "CT" + g.subject(), "memory": "512", "swap": "512"}
	maps.Copy(g.config, config)
	c.joinTargetPool(g)
	return nil
}

// distributionIn reads etc/os-release. An archive that is large, or packed with anything but gzip, is not looked into.
func distributionIn(archive contents) string {
	var stream io.Reader = bytes.NewReader(append(bytes.Clone(archive.head), make([]byte, sectorSize)...))
	if unpacked, err := gzip.NewReader(stream); err == nil {
		stream = io.LimitReader(unpacked, wholeDiskLimit)
	} else {
		stream = bytes.NewReader(archive.head)
	}
	files := tar.NewReader(stream)
	for file, err := files.Next(); err == nil; file, err = files.Next() {
		if path.Clean(file.Name) == "etc/os-release" {
			release, _ := io.ReadAll(files) // What could be read will do.
			if match := osID.FindSubmatch(release); match != nil {
				return string(match[1])
			}
		}
	}
	return "unmanaged"
}

func makeContainerTemplate(c *call) (any, error) {
	g, err := c.checkedGuest(unlockedConfig)
	switch {
	case err != nil:
		return nil, err
	case g.isTemplate():
		return nil, failf("you can't convert a template to a template")
	case g.running():
		return nil, failf("you can't convert a CT to template if the CT is running")
	}
	c.guestTask("vztemplate", (*call).convertToTemplate)
	return nil, nil // Proxmox does not name the task.
}

func destroyContainer(c *call) (any, error) {
	stopped := func(g *guest) error {
		if g.running() {
			return failf("unable to destroy CT %d - container is running", g.id)
		}
		return nil
	}
	checks := []func(*guest) error{func(g *guest) error { return g.checkUnprotected("can't remove CT " + g.subject()) }, unlockedConfig, stopped}
	if _, err := c.checkedGuest(checks...); err != nil {
		return nil, err
	}
	return c.guestTask("vzdestroy", (*call).destroy, checks...), nil
}

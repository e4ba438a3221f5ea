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
	"strconv"
	"strings"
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

func (c *call) checkVMIDUnused(id int) error {
	if other := c.guests[id]; other != nil {
		return failf("%s %d already exists on node '%s'", other.noun(), id, other.host.Name)
	}
	return nil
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
	return cmp.Or(err, c.require("/storage/"+storage, "Datastore.AllocateSpace"))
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

// cloneContainer locks the source, and writes the copy's config at once. Its disks are the source's until the task has copied them.
func cloneContainer(c *call) (any, error) {
	plan := clonePlan{id: c.params.integer("newid"), target: c.findHost(cmp.Or(c.params["target"], c.host.Name))}
	var err error
	if plan.source, err = c.checkedGuest(unlockedConfig); err != nil {
		return nil, err
	}
	plan.config, plan.full = maps.Clone(plan.source.config), c.params.flagOr("full", !plan.source.isTemplate())
	if err := cmp.Or(c.checkTargetPool(), c.checkContainerClone(plan)); err != nil {
		return nil, err
	}
	g := c.reserve(plan.id, "create")
	g.container = true
	c.copyFirewall(plan.source, g)
	for key, value := range plan.config {
		if family(key) == "net" {
			nic := vethFormat.parse(value)
			delete(nic, "hwaddr")
			value = printVeth(nic)
		}
		if key != "template" && !isUnused(key) {
			g.config[key] = value
		}
	}
	maps.Copy(g.config, c.containerSettings())
	plan.source.config["lock"] = "disk"
	return c.fork("vzclone", c.params["vmid"], func(t *call) error {
		defer delete(plan.source.config, "lock")
		t.params = maps.Clone(t.params)
		t.params["format"] = "raw"
		config := maps.Clone(g.config)
		err := t.work(t.cloneLatency(plan))
		if err == nil {
			err = t.cloneDrives(plan, config)
		}
		if err != nil {
			delete(t.guests, g.id)
			return failedTo("clone failed:", err)
		}
		delete(config, "lock")
		g.config, g.host = config, plan.target
		t.joinTargetPool(g)
		return nil
	}), nil
}

func (c *call) checkContainerClone(plan clonePlan) error {
	switch {
	case plan.target == nil:
		return failf("no such cluster node '%s'", c.params["target"])
	case c.guests[plan.id] != nil:
		return c.checkVMIDUnused(plan.id)
	case c.params.has("storage") && !plan.full:
		return failf("parameter 'storage' not allowed for linked clones")
	case plan.full && plan.source.running():
		return failf("Full clone of a running container is only possible from a snapshot")
	}
	for _, d := range drivesOf(plan.config) {
		m, err := c.activate(cmp.Or(c.params["storage"], d.storage()), plan.target)
		if err = cmp.Or(err, c.require("/storage/"+cmp.Or(c.params["storage"], d.storage()), "Datastore.AllocateSpace")); err != nil {
			return err
		}
		if !m.Shared && plan.target != c.host {
			return failf("can't clone CT to node '%s' (CT uses local storage)", plan.target.Name)
		}
	}
	if d, lacks := c.diskWithout("clone", plan.config, false); lacks && !plan.full {
		return failf("Linked clone feature for '%s' is not available", d.file())
	}
	return c.requireBridges(plan.config)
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
	return c.require("/storage/"+d.storage(), "Datastore.AllocateSpace")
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
	switch err := cmp.Or(unlockedConfig(g), unlockedConfig(target),
		failedTo("Container "+g.subject()+":", c.unmodified("digest")(g)), failedTo("Container "+target.subject()+":", c.unmodified("target-digest")(target))); {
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
	return c.require("/storage/"+parseDrive(from, g.config[from]).storage(), "Datastore.AllocateSpace")
}

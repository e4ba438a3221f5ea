package sim

import (
	"cmp"
	"maps"
	"time"

	"github.com/google/uuid"
)

// copyUnit is the least that qemu-img copies at a time.
const copyUnit = 64 * kib

// clonePlan is a clone that has passed its checks.
type clonePlan struct {
	source *guest
	// config is the source's, or that of its snapshot.
	config values
	id     int
	target *host
	full   bool
}

func cloneGuest(c *call) (any, error) {
	plan, err := c.planClone()
	if err != nil {
		return nil, err
	}
	// Clones of a stopped guest share its file lock, so they run side by side.
	shared := !plan.source.running()
	return c.fork("qmclone", c.params["vmid"], func(t *call) error {
		return t.withFileLock(t.vmid(), shared, t.briefLockTimeout(), func() error {
			return t.withFileLock(plan.id, false, t.briefLockTimeout(), t.clone)
		})
	}), nil
}

func (c *call) planClone() (clonePlan, error) {
	plan := clonePlan{source: c.guests[c.vmid()], id: c.params.integer("newid"), target: c.findHost(cmp.Or(c.params["target"], c.host.Name))}
	if err := cmp.Or(c.checkTargetPool(), c.checkCloneTarget(plan.target)); err != nil {
		return plan, err
	}
	if plan.source == nil || plan.source.host != c.host || plan.source.container {
		return plan, failf("unable to find configuration file for VM %d on node '%s'", c.vmid(), c.host.Name)
	}
	if err := unlockedConfig(plan.source); err != nil {
		return plan, err
	}
	var err error
	if plan.config, err = plan.source.configAt(c.params["snapname"]); err != nil {
		return plan, err
	}
	plan.full = c.params.flagOr("full", !plan.source.isTemplate())
	for _, name := range []string{"storage", "format"} {
		if c.params.has(name) && !plan.full {
			return plan, failf("parameter '%s' not allowed for linked clones", name)
		}
	}
	return plan, c.checkCloneSource(plan)
}

func (c *call) checkCloneTarget(target *host) error {
	if target == nil {
		return c.unknownTarget()
	}
	name := c.params["storage"]
	if name == "" {
		return nil
	}
	m, err := c.activate(name, c.host)
	if err != nil {
		return err
	}
	if err := cmp.Or(c.checkHoldsImages(name), m.checkEnabled(target)); err != nil || m.Shared || target == c.host {
		return err
	}
	return failf("can't clone to non-shared storage '%s'", name)
}

func (c *call) checkCloneSource(plan clonePlan) error {
	var local error
	for _, d := range drivesOf(plan.config) {
		if !d.hasVolume() {
			continue
		}
		storage, _, err := c.parseVolumeID(d.file())
		if err == nil && d.isDisk() {
			err = c.requireSpace(cmp.Or(c.params["storage"], storage.Name))
		}
		if err != nil {
			return err
		}
		if !storage.Shared && plan.target != c.host {
			local = failf("can't clone VM to node '%s' (VM uses local storage)", plan.target.Name)
		}
	}
	for _, key := range slots(plan.config, "hostpci") {
		if err := c.require("/mapping/pci/"+pciFormat.parse(plan.config[key])["mapping"], "Mapping.Use"); err != nil {
			return err
		}
	}
	var taken error
	// Only this host's directory is looked at. A clash elsewhere comes out in the task.
	if other := c.guests[plan.id]; other != nil && other.host == c.host {
		taken = failf("unable to create VM %d: config file already exists", plan.id)
	}
	return cmp.Or(c.requireBridges(plan.config), local, taken, c.checkCloneFeature(plan))
}

func (c *call) checkCloneFeature(plan clonePlan) error {
	feature, refusal := "clone", "Linked clone feature is not supported for"
	if plan.full {
		feature, refusal = "copy", "Full clone feature is not supported for"
	}
	if plan.full && c.params.has("snapname") {
		refusal += " a snapshot of"
	}
	if d, lacks := c.diskWithout(feature, plan.config, c.params.has("snapname")); lacks {
		return failf("%s '%s' (%s)", refusal, d.file(), d.slot)
	}
	return nil
}

// clone is the task. Until it ends the new guest has a temporary config, on the source's host, in no pool.
func (c *call) clone() error {
	plan, err := c.planClone()
	if err != nil {
		return err
	}
	c.logf("creating a clone of VM %d with ID %d", plan.source.id, plan.id)
	if c.guests[plan.id] != nil {
		return failf("close (rename) atomic file '/etc/pve/nodes/%s/qemu-server/%d.conf' failed: File exists", c.host.Name, plan.id)
	}
	g := c.reserve(plan.id, "clone")
	c.copyFirewall(plan.source, g)
	g.config["description"] = " qmclone temporary file"
	config := c.clonedConfig(plan)
	if err = c.work(c.cloneLatency(plan)); err == nil {
		err = failedTo("clone failed:", c.cloneDrives(plan, config))
	}
	if err != nil {
		delete(c.guests, plan.id)
		return err
	}
	g.config, g.host = config, plan.target
	c.joinTargetPool(g)
	return nil
}

func (c *call) clonedConfig(plan clonePlan) values {
	config := maps.Clone(plan.config)
	maps.DeleteFunc(config, func(key, _ string) bool { return key == "template" || key == "parent" || isUnused(key) })
	renewMACs(config)
	config["smbios1"], config["vmgenid"] = withNewUUID(config["smbios1"]), uuid.NewString()
	config["name"] = cmp.Or(c.params["name"], "Copy-of-VM-"+cmp.Or(config["name"], plan.source.subject()))
	if description := trimDescription(c.params["description"]); description != "" {
		config["description"] = description
	}
	return config
}

func withNewUUID(smbios string) string {
	fields := smbiosFormat.parse(smbios)
	fields["uuid"] = uuid.NewString()
	return smbiosFormat.print(fields)
}

func (c *call) cloneLatency(plan clonePlan) (total time.Duration) {
	if !plan.full {
		return c.latency.LinkedClone
	}
	for _, d := range drivesOf(plan.config) {
		if _, v, err := c.findVolume(d.file()); err == nil && d.isDisk() {
			total += c.latency.Import
			if kibPerSecond := c.params.integer("bwlimit"); kibPerSecond > 0 {
				total += time.Duration(roundUp(v.written, copyUnit)/kib) * time.Second / time.Duration(kibPerSecond)
			}
		}
	}
	return cmp.Or(total, c.latency.Task)
}

func (c *call) cloneDrives(plan clonePlan, config values) error {
	var made []string
	for _, d := range drivesOf(config) {
		if !d.hasVolume() || d.isCDROM() {
			continue
		}
		if err := c.cloneDrive(plan, d); err != nil {
			c.freeAll(made)
			return err
		}
		made = append(made, d.file())
		config[d.slot] = d.String()
	}
	return nil
}

func (c *call) cloneDrive(plan clonePlan, d drive) error {
	m, v, err := c.findVolume(d.file())
	if err != nil {
		return err
	}
	from, err := c.sourceOf(v, c.params["snapname"], plan.source)
	if err != nil && d.isDisk() {
		return err
	}
	if !plan.full && d.isDisk() {
		c.logf("create linked clone of drive %s (%s)", d.slot, d.file())
		return c.linkDisk(d, v, from, m, plan.id)
	}
	c.logf("create full clone of drive %s (%s)", d.slot, d.file())
	target, err := c.activate(cmp.Or(c.params["storage"], m.Name), c.host)
	if err != nil {
		return err
	}
	if d.isCloudInit() {
		return c.makeCloudInit(d, target, plan.id)
	}
	return c.copyDisk(d, from, target, plan.id, c.params["format"])
}

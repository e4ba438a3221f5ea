package sim

import (
	"cmp"
	"fmt"
	"maps"
	"time"

	"github.com/google/uuid"
)

func lifecycleRoutes(major int) []route {
	creation := schema{"vmid": vmID.required(), "pool": poolID, "start": boolean}
	if major >= 9 {
		creation["ha-managed"] = boolean
	}
	mayCreate := func(idParam string) check {
		inPool := func(c *call) error {
			if !c.params.has("pool") {
				return forbidden("")
			}
			return c.require("/pool/"+c.params["pool"], "VM.Allocate")
		}
		return either(privilege("/vms/{"+idParam+"}", "VM.Allocate"), inPool)
	}
	return append(backupRoutes(), []route{
		{
			endpoint: "POST /nodes/{node}/qemu", allow: both((*call).checkTargetPool, either(mayRestoreInPlace, mayCreate("vmid"))), run: createGuest,
			params: schemaOf(options).with(creation).with(restoration),
		},
		{endpoint: "POST" + guestPath + "/clone", allow: both(onGuest("VM.Clone"), mayCreate("newid")), run: cloneGuest, params: schema{
			"newid": vmID.required(), "name": dnsName, "description": text, "pool": poolID, "target": nodeName,
			"full": boolean, "storage": storageID, "format": diskFormat, "bwlimit": integer.atLeast(0), "snapname": snapshotName,
		}},
		{endpoint: "POST" + guestPath + "/template", allow: onGuest("VM.Allocate"), run: makeTemplate},
		{endpoint: "PUT" + guestPath + "/resize", allow: onGuest("VM.Config.Disk"), run: resizeDisk, params: schema{
			"disk": text.matching(`(ide|sata|scsi|virtio)\d+`).required(), "size": sizeOrGrowth.required(),
			"digest": text.upTo(40), "skiplock": boolean,
		}},
		{endpoint: "DELETE" + guestPath, allow: onGuest("VM.Allocate"), run: destroyGuest, params: schema{
			"purge": boolean, "destroy-unreferenced-disks": boolean, "skiplock": boolean,
		}},
	}...)
}

func createGuest(c *call) (any, error) {
	if c.params.has("archive") {
		return restoreGuest(c)
	} else if c.params.has("storage") {
		return nil, unmodelled("a default storage for new disks")
	}
	config, err := c.settings()
	if c.params.flag("ha-managed") {
		err = cmp.Or(err, haConsole(c))
	}
	if c.params.flag("start") {
		err = cmp.Or(err, c.requireOnGuest("VM.PowerMgmt"))
	}
	err = cmp.Or(err, c.checkDrives(config), c.requireOptions(sortedKeys(config)))
	for _, key := range slots(config, "serial", "hostpci") {
		err = cmp.Or(err, c.requireHostDevice(key, config[key]))
	}
	if err = cmp.Or(err, c.requireBridges(config)); err != nil {
		return nil, err
	}
	failed := fmt.Sprintf("unable to create VM %d -", c.vmid())
	if err := c.checkVMIDUnused(c.vmid()); err != nil {
		return nil, failedTo(failed, err)
	}
	g := c.reserve(c.vmid(), "create")
	return c.fork("qmcreate", g.subject(), func(t *call) error {
		err := t.withFileLock(g.id, false, t.briefLockTimeout(), func() error { return failedTo(failed, t.build(g, config)) })
		if err != nil {
			delete(t.guests, g.id)
			return err
		}
		if t.params.flag("ha-managed") {
			t.ha.resources[g.id] = values{"sid": sidOf(g.id), "type": "vm", "state": "stopped"}
			if t.params.flag("start") {
				t.ha.resources[g.id]["state"] = "started"
			}
			t.haChanged()
		} else if t.params.flag("start") {
			t.logf("Execute autostart")
			t.guestTask("qmstart", (*call).start, startable)
		}
		return nil
	}), nil
}

// build gives a reserved guest its disks and config, or leaves nothing behind.
func (c *call) build(g *guest, config values) error {
	if err := c.work(cmp.Or(c.diskLatency(config), c.latency.Task)); err != nil {
		return err
	}
	// The guest is not in its pool yet, so a privilege on the pool is not enough for tags.
	if config.has("tags") {
		if err := c.require(vmPath(g.id), "VM.Config.Options"); err != nil {
			return err
		}
	}
	var made []string
	for _, d := range drivesOf(config) {
		id, err := c.provide(d, config)
		if err != nil {
			c.freeAll(made)
			return err
		}
		made = append(made, splitList(id)...)
		config[d.slot] = d.String()
	}
	maps.DeleteFunc(config, func(_, value string) bool { return value == "" })
	config["boot"] = cmp.Or(config["boot"], printBootOrder(defaultBootOrder(config)))
	config["smbios1"] = cmp.Or(config["smbios1"], "uuid="+uuid.NewString())
	config["vmgenid"] = uuid.NewString()
	config["meta"] = fmt.Sprintf("creation-qemu=10.1.2,ctime=%d", time.Now().Unix())
	g.config = config
	c.joinTargetPool(g)
	return nil
}

func makeTemplate(c *call) (any, error) {
	convertible := func(g *guest) error {
		switch {
		case len(g.snapshots) > 0:
			return failf("unable to create template, because VM contains snapshots")
		case g.isTemplate():
			return failf("you can't convert a template to a template")
		case g.running():
			return failf("you can't convert a VM to template if VM is running")
		}
		return nil
	}
	if _, err := c.checkedGuest(unlockedConfig, convertible); err != nil {
		return nil, err
	}
	return c.guestTask("qmtemplate", (*call).convertToTemplate, unlockedConfig, convertible), nil
}

func (c *call) convertToTemplate(g *guest) error {
	if err := c.work(c.latency.Task); err != nil {
		return err
	}
	g.config["template"] = "1"
	for _, d := range drivesOf(g.config) {
		if !d.isDisk() {
			continue
		}
		m, v, err := c.findVolume(d.file())
		if err != nil {
			return err
		}
		m.makeBase(v)
		d.values["file"] = m.idOf(v)
		g.config[d.slot] = d.String()
	}
	return nil
}

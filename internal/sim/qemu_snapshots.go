package sim

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
)

var snapshotName = configID.upTo(40)

// guestSnapshot is a config as it was. Each of its disks has a snapshot of the same name.
type guestSnapshot struct {
	config values
	taken  time.Time
}

func snapshotRoutes() []route {
	const snapshots = guestPath + "/snapshot"
	audit, change := onGuest("VM.Audit"), onGuest("VM.Snapshot")
	inTask := func(kind string, work func(*call, *guest) error) func(*call) (any, error) {
		return func(c *call) (any, error) { return c.guestTask(kind, work, unlockedConfig), nil }
	}
	return []route{
		{endpoint: "GET" + snapshots, allow: audit, run: listSnapshots},
		{endpoint: "POST" + snapshots, allow: change, run: createSnapshot, params: schema{
			"snapname": snapshotName.required(), "description": text, "vmstate": boolean,
		}},
		{endpoint: "DELETE" + snapshots + "/{snapname}", allow: change, run: inTask("qmdelsnapshot", (*call).deleteSnapshot), params: schema{"force": boolean}},
		{endpoint: "POST" + snapshots + "/{snapname}/rollback", allow: onGuest("VM.Snapshot", "VM.Snapshot.Rollback"), run: inTask("qmrollback", (*call).rollBack)},
		{endpoint: "GET" + guestPath + "/feature", allow: audit, run: readFeature, params: schema{
			"feature": oneOf("snapshot", "clone", "copy").required(), "snapname": snapshotName,
		}},
	}
}

// configAt is the config of a snapshot, or without a name the current one.
func (g *guest) configAt(snapshot string) (values, error) {
	if snapshot == "" {
		return g.config, nil
	} else if g.snapshots[snapshot] == nil {
		return nil, failf("snapshot '%s' does not exist", snapshot)
	}
	return g.snapshots[snapshot].config, nil
}

func (g *guest) snapshotDrives() (drives []drive) {
	for _, name := range sortedKeys(g.snapshots) {
		drives = append(drives, drivesOf(g.snapshots[name].config)...)
	}
	return drives
}

// allDrives lists every mention of a volume: attached, unused, pending or in a snapshot.
func (g *guest) allDrives() []drive {
	return slices.Concat(drivesAndUnusedOf(g.config), drivesOf(g.pending), g.snapshotDrives())
}

func (g *guest) inSnapshot(id string) bool {
	return slices.ContainsFunc(g.snapshotDrives(), func(d drive) bool { return d.file() == id && !d.isCDROM() })
}

func listSnapshots(c *call) (any, error) {
	g, err := c.findGuest()
	if err != nil {
		return nil, err
	}
	var list []object
	for _, name := range sortedKeys(g.snapshots) {
		s := g.snapshots[name]
		entry := object{"name": name, "description": s.config["description"], "snaptime": s.taken.Unix(), "vmstate": 0}
		list = append(list, entry.setText("parent", s.config["parent"]))
	}
	current := object{"name": "current", "description": "You are here!", "digest": g.digest(), "running": digit(g.running())}
	return append(list, current.setText("parent", g.config["parent"])), nil
}

func readFeature(c *call) (any, error) {
	g, err := c.findGuest()
	if err != nil {
		return nil, err
	}
	config, err := g.configAt(c.params["snapname"])
	if err != nil {
		return nil, err
	}
	nodes := []string{}
	for _, h := range c.hosts {
		if h == c.host || !slices.ContainsFunc(drivesOf(config), func(d drive) bool {
			m, err := c.activate(d.storage(), h)
			return d.hasVolume() && (err != nil || !m.Shared)
		}) {
			nodes = append(nodes, h.Name)
		}
	}
	_, lacks := c.diskWithout(c.params["feature"], config, c.params.has("snapname"))
	return object{"hasFeature": digit(!lacks), "nodes": nodes}, nil
}

func createSnapshot(c *call) (any, error) {
	if name := c.params["snapname"]; name == "current" || strings.EqualFold(name, "pending") {
		return nil, failf("unable to use snapshot name '%s' (reserved name)", strings.ToLower(name))
	} else if c.params.flag("vmstate") {
		return nil, unmodelled("snapshots of memory")
	}
	return c.guestTask("qmsnapshot", (*call).snapshotGuest, unlockedConfig), nil
}

// eachDisk visits the disks of a config until one is missing or refused. A disk attached as a CD-ROM is left out.
func (c *call) eachDisk(config values, visit func(mount, *volume) error) error {
	for _, d := range drivesOf(config) {
		if !d.isDisk() {
			continue
		}
		m, v, err := c.findVolume(d.file())
		if err == nil {
			err = visit(m, v)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *call) snapshotGuest(g *guest) error {
	name := c.params["snapname"]
	switch _, lacks := c.diskWithout("snapshot", g.config, false); {
	case g.isTemplate():
		return failf("you can't take a snapshot if it's a template")
	case g.snapshots[name] != nil:
		return failf("snapshot name '%s' already used", name)
	case lacks:
		return failf("snapshot feature is not available")
	}
	if err := c.workLocked(g, "snapshot", c.latency.Task); err != nil {
		return err
	}
	if err := c.eachDisk(g.config, func(m mount, v *volume) error {
		if v.snapshot(name) != nil {
			return failf("snapshot '%s' of volume '%s' already exists", name, m.idOf(v))
		}
		return nil
	}); err != nil {
		return err
	}
	config := maps.Clone(g.config)
	maps.DeleteFunc(config, func(key, _ string) bool { return key == "description" || isUnused(key) })
	config.setOrDelete("description", trimDescription(c.params["description"]))
	g.snapshots[name], g.config["parent"] = &guestSnapshot{config, time.Now()}, name
	return c.eachDisk(config, func(m mount, v *volume) error {
		c.takeSnapshot(m, v, name, g)
		return nil
	})
}

// deleteSnapshot leaves the guest locked if a disk's snapshot cannot be removed, as Proxmox does.
func (c *call) deleteSnapshot(g *guest) error {
	name := c.params["snapname"]
	config, err := g.configAt(name)
	if err != nil {
		return err
	}
	if err := c.workLocked(g, "snapshot-delete", c.latency.Task); err != nil {
		return err
	}
	if err := c.eachDisk(config, func(m mount, v *volume) error { return c.freeSnapshot(m, v, name) }); err != nil && !c.params.flag("force") {
		g.config["lock"] = "snapshot-delete"
		return err
	}
	delete(g.snapshots, name)
	children := []values{g.config}
	for _, other := range g.snapshots {
		children = append(children, other.config)
	}
	for _, child := range children {
		if child["parent"] == name {
			child.setOrDelete("parent", config["parent"])
		}
	}
	for _, d := range drivesOf(config) {
		if d.isDisk() && !g.inSnapshot(d.file()) {
			c.detach(g, d)
		}
	}
	return nil
}

func (c *call) rollBack(g *guest) error {
	name := c.params["snapname"]
	config, err := g.configAt(name)
	if err != nil {
		return err
	}
	if err := c.workLocked(g, "rollback", c.latency.Task); err != nil {
		return err
	}
	if g.running() {
		c.powerOff(g)
	}
	if err := c.eachDisk(config, func(m mount, v *volume) error {
		if v.snapshot(name) == nil {
			return failf("can't rollback, snapshot '%s' does not exist on '%s'", name, m.idOf(v))
		} else if m.Type == "zfspool" && v.snapshots[len(v.snapshots)-1].name != name {
			return failf("can't rollback, '%s' is not most recent snapshot on '%s'", name, m.idOf(v))
		}
		return nil
	}); err != nil {
		return err
	}
	old := g.config
	g.config = maps.Clone(config)
	for _, key := range append(slots(old, "unused"), "description") {
		g.config.setOrDelete(key, old[key])
	}
	g.config["parent"], g.config["vmgenid"] = name, uuid.NewString()
	for _, d := range drivesOf(old) {
		c.detach(g, d)
	}
	return c.eachDisk(config, func(_ mount, v *volume) error {
		v.contents = v.snapshot(name).contents
		v.torn = v.torn || c.disturbed(v, g)
		c.copyData(v.snapshot(name).data, v.data, v.size)
		return nil
	})
}

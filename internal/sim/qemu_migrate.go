package sim

import (
	"cmp"
	"fmt"
	"slices"
)

func migrationRoutes() []route {
	allow := onGuest("VM.Migrate")
	return []route{
		{endpoint: "GET" + guestPath + "/migrate", allow: allow, run: previewMigration, params: schema{"target": nodeName}},
		{endpoint: "POST" + guestPath + "/migrate", allow: allow, run: migrateGuest, params: schema{
			"target": nodeName.required(), "online": boolean, "with-local-disks": boolean,
		}},
	}
}

func previewMigration(c *call) (any, error) {
	g, err := c.findGuest()
	if err != nil {
		return nil, err
	}
	allowed, refused, local := []string{}, object{}, []object{}
	for _, h := range c.hosts {
		if h == c.host {
			continue
		}
		if missing := c.storagesMissingOn(h, g); len(missing) > 0 {
			refused[h.Name] = object{"unavailable_storages": missing}
		} else {
			allowed, refused[h.Name] = append(allowed, h.Name), object{}
		}
	}
	for _, d := range drivesAndUnusedOf(g.config) {
		if m, v, err := c.findVolume(d.file()); err == nil && !m.Shared {
			local = append(local, object{
				"volid": d.file(), "drivename": d.slot, "size": v.size, "cdrom": digit(d.isCDROM()), "shared": digit(d.flag("shared")),
				"is_attached": digit(!isUnused(d.slot)), "is_unused": digit(isUnused(d.slot)), "is_cloudinit": digit(d.isCloudInit()),
				"is_tpmstate": 0, "is_vmstate": 0, "replicate": digit(d.flagOr("replicate", true)),
			})
		}
	}
	return object{
		"running": digit(g.running()), "allowed_nodes": allowed, "not_allowed_nodes": refused, "local_disks": local,
		"local_resources": []string{}, "mapped-resources": append([]string{}, slots(g.config, "hostpci")...), "mapped-resource-info": object{}, "has-dbus-vmstate": 1,
	}, nil
}

func (s *Server) storagesMissingOn(h *host, g *guest) (names []string) {
	for _, d := range drivesOf(g.config) {
		if _, err := s.activate(d.storage(), h); err != nil && d.hasVolume() {
			names = union(names, d.storage())
		}
	}
	return names
}

// migrationTarget is the host that a VM or a container is asked to move to.
func (c *call) migrationTarget() (*host, error) {
	switch target := c.findHost(c.params["target"]); target {
	case c.host:
		return nil, badParam("target", "target is local node.")
	case nil:
		return nil, c.unknownTarget()
	default:
		return target, nil
	}
}

func migrateGuest(c *call) (any, error) {
	target, err := c.migrationTarget()
	if err != nil {
		return nil, err
	}
	movable := func(g *guest) error {
		if g.running() && !c.params.flag("online") {
			return failf("can't migrate running VM without --online")
		}
		if missing := c.storagesMissingOn(target, g); len(missing) > 0 {
			_, err := c.activate(missing[0], target)
			return err
		}
		return nil
	}
	if g, err := c.checkedGuest(unlockedConfig, movable); err != nil {
		return nil, err
	} else if c.managed(g) {
		return c.askHA("hamigrate", g, func() { c.manager.requested[g.id] = target }), nil
	}
	return c.guestTask("qmigrate", func(t *call, g *guest) error { return t.migrate(g, target) }, unlockedConfig, movable), nil
}

func (c *call) migrate(g *guest, target *host) error {
	c.logf("starting migration of VM %d to node '%s' (%s)", g.id, target.Name, target.address())
	if err := c.workLocked(g, "migrate", c.latency.Task); err != nil {
		return err
	}
	devices, deviceErr := c.devicesAfterMigration(g, target)
	moves, err := c.planMoves(g, target)
	if err = cmp.Or(deviceErr, err); err == nil {
		err = c.moveVolumes(g, moves)
	}
	// The exit status never says why. The log does.
	if err != nil {
		c.logf("ERROR: %v", err)
		return failf("migration aborted")
	}
	if g.host, g.devices = target, devices; g.running() {
		g.pid = c.tasks.nextPID()
	}
	return nil
}

// move is a local volume on its way to another host.
type move struct {
	from, to mount
	*volume
}

func (c *call) planMoves(g *guest, target *host) (moves []move, err error) {
	if target.offline || g.host.offline {
		return nil, failf("Can't connect to destination address using public key")
	}
	for _, key := range slots(g.config, "net") {
		if err := target.checkNIC(key, g.config[key]); err != nil && g.running() {
			return nil, err
		}
	}
	for _, d := range g.allDrives() {
		if !d.hasVolume() {
			continue
		}
		to, err := c.activate(d.storage(), target)
		if err != nil {
			return nil, err
		} else if to.Shared {
			continue
		}
		from, v, err := c.findVolume(d.file())
		if err != nil {
			return nil, err
		}
		if obstacle := c.migrationObstacle(g, d, from, v); obstacle != "" {
			return nil, failf("can't migrate local disk '%s': %s", d.file(), obstacle)
		}
		if m := (move{from, to, v}); !slices.Contains(moves, m) {
			moves = append(moves, m)
		}
	}
	return moves, nil
}

func (c *call) migrationObstacle(g *guest, d drive, m mount, v *volume) string {
	switch snapshotted := g.inSnapshot(d.file()); {
	case d.isCDROM():
		return "local cdrom image"
	case v.owner != g.id:
		return fmt.Sprintf("owned by other VM (owner = VM %d)", v.owner)
	case snapshotted && g.running():
		return "online storage migration not possible if non-replicated snapshot exists"
	case snapshotted && !m.migratesSnapshots:
		return "non-migratable snapshot exists"
	case m.backsClones(v.volumeName):
		return "referenced by linked clone(s)"
	case v.backing != "":
		return "it is a clone of '" + v.backing + "'"
	case g.running() && d.isDisk() && !isUnused(d.slot) && !c.params.flag("with-local-disks"):
		return "can't live migrate attached local disks without with-local-disks option"
	}
	return ""
}

// moveVolumes moves all or none. A disk whose name is taken on the target gets a new one.
func (c *call) moveVolumes(g *guest, moves []move) error {
	arrived := make([]*volume, 0, len(moves))
	for _, m := range moves {
		v, err := new(*m.volume), error(nil)
		if m.to.volumes[v.name] != nil {
			v.volumeName, err = m.to.newName(g.id, "", v.format)
		}
		if err = cmp.Or(err, m.to.checkRoom(v)); err != nil {
			for i, undo := range arrived {
				delete(moves[i].to.volumes, undo.name)
			}
			return err
		}
		m.to.add(v)
		arrived = append(arrived, v)
	}
	renamed := values{}
	for i, m := range moves {
		c.report(MovedInUse, m.from.idOf(m.volume), c.otherUsersOf(m.volume, g))
		m.torn = m.torn || c.disturbed(m.volume, g)
		renamed[m.from.idOf(m.volume)] = m.to.idOf(arrived[i])
		delete(m.from.volumes, m.name)
		m.volumeName = arrived[i].volumeName
		m.to.add(m.volume)
	}
	configs := []values{g.config, g.pending}
	for _, snapshot := range g.snapshots {
		configs = append(configs, snapshot.config)
	}
	for _, config := range configs {
		for _, d := range drivesAndUnusedOf(config) {
			if id := renamed[d.file()]; id != "" {
				d.values["file"] = id
				config[d.slot] = d.String()
			}
		}
	}
	return nil
}

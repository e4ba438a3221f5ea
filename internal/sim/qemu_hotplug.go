package sim

import (
	"slices"
	"time"
)

// SetUnplugRefused makes a guest, or with VMID 0 every guest, refuse to give up PCI devices, as one that
// hangs does. A virtio disk then stays in it. With virtio-scsi-single the disk goes but its controller
// stays, so the first removal fails and remains pending, and a second succeeds. Other SCSI disks need no consent.
func (s *Server) SetUnplugRefused(vmid int, refused bool) {
	s.lock()
	defer s.mu.Unlock()
	s.keepsDevices[vmid] = refused
}

func (s *Server) describeDisk(d drive, v *volume) Disk {
	disk := Disk{Slot: d.slot, Size: v.size, WWN: d.values["wwn"], Data: v.data}
	if s.hypervisor != nil {
		disk.Content = make([]byte, keptLength(v.size))
		copy(disk.Content, v.head)
	}
	return disk
}

func (s *Server) openVolume(g *guest, d drive, v *volume) {
	g.open[d.slot] = v
	if users := s.usersOf(v); len(users) > 1 {
		s.report(AttachedTwice, d.file(), users)
	}
}

func (g *guest) closeVolume(slot string) {
	g.open[slot].closed = time.Now()
	delete(g.open, slot)
}

// needsRestart tells whether a pending change is one that QEMU cannot make, to a key that is otherwise
// live: it turns ballooning on or off, or changes some options of an attached disk.
func (g *guest) needsRestart(key string) bool {
	if key == "balloon" {
		return (g.config[key] == "0") != (g.pending[key] == "0")
	}
	old, next := parseDrive(key, g.config[key]), parseDrive(key, g.pending[key])
	differs := func(option string) bool { return old.values[option] != next.values[option] }
	return isDrive(key) && old.file() == next.file() && !differs("media") &&
		slices.ContainsFunc([]string{"aio", "discard", "iothread", "cache", "ssd", "ro"}, differs)
}

// replaceDrive gives a running guest a drive in place of the one in its slot. For the same volume it
// does nothing, even if the guest has lost that.
func (c *call) replaceDrive(g *guest, d drive) error {
	if old := parseDrive(d.slot, g.config[d.slot]); g.config.has(d.slot) {
		switch {
		case old.isCDROM() != d.isCDROM():
			return failf("unable to change media type")
		case old.file() == d.file():
			return nil
		case old.isCDROM():
			c.eject(g, d.slot)
		default:
			if err := c.unplug(g, d.slot); err != nil {
				return err
			}
		}
	}
	if !d.hasVolume() {
		return nil
	}
	if c.fault.HotplugError != "" {
		return failf("%s", c.fault.HotplugError)
	}
	_, v, err := c.findVolume(d.file())
	if err != nil {
		return err
	}
	c.plug(g, d, v)
	return nil
}

func (s *Server) plug(g *guest, d drive, v *volume) {
	s.openVolume(g, d, v)
	disk := s.describeDisk(d, v)
	s.tellDisks(func(h DiskHypervisor) { h.Plug(g.id, disk) })
}

// unplug takes the disk in a slot from a guest, if it has one there.
func (c *call) unplug(g *guest, slot string) error {
	const busy = "error on hot-unplugging device '%s' - still busy in guest?"
	refuses := c.keepsDevices[g.id] || c.keepsDevices[0]
	switch {
	case g.open[slot] == nil:
		return nil
	case slices.Contains(parseBootOrder(g.config["boot"]), slot):
		return failf("can't unplug bootdisk '%s'", slot)
	case c.fault.HotplugError != "":
		return failf("%s", c.fault.HotplugError)
	case refuses && family(slot) == "virtio":
		return failf(busy, slot)
	}
	c.eject(g, slot)
	if refuses && g.config["scsihw"] == "virtio-scsi-single" {
		return failf(busy, "virtio"+slot)
	}
	return nil
}

func (s *Server) eject(g *guest, slot string) {
	if g.open[slot] != nil {
		g.closeVolume(slot)
		s.tellDisks(func(h DiskHypervisor) { h.Unplug(g.id, slot) })
	}
}

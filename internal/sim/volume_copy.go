package sim

import (
	"cmp"
	"slices"
)

// volumeSnapshot is a volume's data at one time.
type volumeSnapshot struct {
	name string
	contents
	data DataID
}

func (v *volume) snapshot(name string) *volumeSnapshot {
	if i := slices.IndexFunc(v.snapshots, func(s *volumeSnapshot) bool { return s.name == name }); i >= 0 {
		return v.snapshots[i]
	}
	return nil
}

// source is what a copy is made of.
type source struct {
	*volumeSnapshot
	format string
}

// sourceOf picks a volume's snapshot or, without a name, its current data as read through a guest or none.
func (c *call) sourceOf(v *volume, snapshot string, through *guest) (source, error) {
	if snapshot == "" {
		now := &volumeSnapshot{contents: v.contents, data: v.data}
		now.torn = now.torn || c.disturbed(v, through)
		return source{now, v.format}, nil
	}
	if v.snapshot(snapshot) == nil {
		return source{}, failf("snapshot '%s' of volume '%s' does not exist", snapshot, v.name)
	}
	return source{v.snapshot(snapshot), v.format}, nil
}

// copyDisk makes a disk from a source and points the drive at it.
func (c *call) copyDisk(d drive, from source, target mount, owner int, format string) error {
	v, err := c.allocate(target, owner, "", target.nearestFormat(cmp.Or(format, from.format)), from.contents)
	if err == nil {
		d.point(target, v)
		c.copyData(from.data, v.data, v.size)
	}
	return err
}

// linkDisk is copyDisk for a disk that shares the data of a base image or a snapshot.
func (c *call) linkDisk(d drive, base *volume, from source, m mount, owner int) error {
	data := from.contents
	data.written = 0
	v, err := c.allocate(m, owner, "", m.nearestFormat("qcow2"), data)
	if err != nil {
		return err
	}
	if m.dependentClones && from.name == "" {
		v.backing = base.name
	} else if m.dependentClones {
		v.origin = from.volumeSnapshot
	}
	d.point(m, v)
	c.copyData(from.data, v.data, v.size)
	return nil
}

func (s *Server) copyData(from, to DataID, size int64) {
	s.tellDisks(func(h DiskHypervisor) { h.Copy(from, to, size) })
}

// takeSnapshot is of one instant on block storage. qemu-img, in a qcow2 file that a guest has, is not.
func (c *call) takeSnapshot(m mount, v *volume, name string, through *guest) {
	snapshot := &volumeSnapshot{name: name, contents: v.contents, data: newDataID()}
	snapshot.torn = snapshot.torn || m.files && c.disturbed(v, through)
	v.snapshots = append(v.snapshots, snapshot)
	c.copyData(v.data, snapshot.data, v.size)
}

func (c *call) freeSnapshot(m mount, v *volume, name string) error {
	snapshot := v.snapshot(name)
	if snapshot == nil {
		return nil
	}
	for _, other := range m.volumes {
		if other.origin == snapshot {
			return failf("rbd unprotect %s snap '%s' error: rbd: unprotecting snap failed: (16) Device or resource busy", v.name, name)
		}
	}
	v.snapshots = slices.DeleteFunc(v.snapshots, func(other *volumeSnapshot) bool { return other == snapshot })
	c.tellDisks(func(h DiskHypervisor) { h.Free(snapshot.data) })
	return nil
}

// hasFeature tells whether a volume, or a snapshot of it, can be given a "snapshot", a full "copy" or a linked "clone".
func (p *plugin) hasFeature(feature string, name volumeName, ofSnapshot bool) bool {
	snapshots := name.format == p.snapshotFormat
	switch {
	case feature == "snapshot":
		return snapshots && !name.isBase()
	case feature == "copy":
		return !ofSnapshot || snapshots && p.copiesSnapshots
	case ofSnapshot:
		return p.linksSnapshots
	}
	return name.isBase()
}

// diskWithout asks hasFeature of every disk in a config, and returns the first that lacks it.
func (s *Server) diskWithout(feature string, config values, ofSnapshot bool) (drive, bool) {
	for _, d := range drivesOf(config) {
		storage, name, err := s.parseVolumeID(d.file())
		if d.isDisk() && (err != nil || !plugins[storage.Type].hasFeature(feature, name, ofSnapshot)) {
			return d, true
		}
	}
	return drive{}, false
}

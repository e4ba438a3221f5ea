package sim

import "cmp"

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

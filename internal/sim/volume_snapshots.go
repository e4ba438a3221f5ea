package sim

import "slices"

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

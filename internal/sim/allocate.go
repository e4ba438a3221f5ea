package sim

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
)

// checkRoom tells whether a volume fits, in place of the one of its name.
func (m mount) checkRoom(v *volume) error {
	free := m.capacity() - m.used()
	if old := m.volumes[v.name]; old != nil {
		free += m.footprint(old)
	}
	switch {
	case v.size > maxDiskSize:
		return failf("unable to create image: the image size is too large")
	case m.reserves() && v.size > free && m.Type == "zfspool":
		return failf("zfs error: cannot create '%s/%s': out of space", m.Pool, v.name)
	case m.reserves() && v.size > free:
		return failf("not enough free space (%d < %d)", free, v.size)
	case m.footprint(v) > free:
		return failf("error writing '%s': No space left on device", m.pathOf(v.volumeName))
	}
	return nil
}

// store adds or replaces a volume if there is room.
func (m mount) store(name volumeName, data contents) (*volume, error) {
	v := &volume{volumeName: name, contents: data, created: time.Now(), data: newDataID()}
	if err := m.checkRoom(v); err != nil {
		return nil, err
	}
	m.add(v)
	return v, nil
}

func (m mount) add(v *volume) { m.storage, m.volumes[v.name] = m.Name, v }

// allocate makes a disk under the storage's lock. Without a file name the storage picks one.
func (c *call) allocate(m mount, owner int, filename, format string, data contents) (v *volume, err error) {
	format = cmp.Or(format, m.formats[0])
	if !slices.Contains(m.formats, format) {
		return nil, failf("unsupported format '%s'", format)
	}
	data.size = roundUp(max(data.size, m.leastSize), m.extent)
	err = c.withStorageLock(m, func() error {
		name, err := m.newName(owner, filename, format)
		if err == nil {
			v, err = m.store(name, data)
		}
		return err
	})
	return v, err
}

// newName checks the name of a new disk, or picks one.
func (m mount) newName(owner int, filename, format string) (volumeName, error) {
	if filename == "" && m.Type == "drbd" {
		filename = fmt.Sprintf("pm-%.8s_%d", uuid.NewString(), owner)
	} else if filename == "" {
		filename = m.diskFileName(owner, m.freeDiskLabel(owner), format)
	}
	switch {
	case m.files:
		filename = strconv.Itoa(owner) + "/" + filename
	case m.Type == "drbd" && !linstorName.MatchString(filename):
		return volumeName{}, failf("allocated name ('%s') has to be a valid UUID, legacy, state, or cloud-init name", filename)
	case m.Type != "drbd" && !strings.HasPrefix(filename, fmt.Sprintf("vm-%d-", owner)):
		return volumeName{}, failf("illegal name '%s' - should be 'vm-%d-*'", filename, owner)
	}
	name, err := m.parse(filename)
	switch {
	case err != nil:
		return name, err
	case name.backing != "":
		return name, failf("unable to parse volume filename '%s'", filename)
	case m.volumes[name.name] != nil && m.files:
		return name, failf("disk image '%s' already exists", m.pathOf(name))
	case m.volumes[name.name] != nil:
		return name, failf(m.taken, m.group(), name.name)
	}
	return name, nil
}

// freeVolume succeeds for a volume that is not there, except on Ceph. Nothing asks whether a guest has it.
func (c *call) freeVolume(id string) error {
	m, name, err := c.locate(id)
	if err != nil {
		return err
	}
	return c.withStorageLock(m, func() error {
		v := m.volumes[name.name]
		switch {
		case m.backsClones(name):
			return failf("base volume '%s' is still in use by linked clones", name.name)
		case v == nil && m.Type == "rbd":
			return failf(m.missing, m.group(), name.name)
		case v == nil:
			c.logf("disk image '%s' does not exist", m.pathOf(name))
			return nil
		}
		for _, snapshot := range slices.Clone(v.snapshots) {
			if err := c.freeSnapshot(m, v, snapshot.name); err != nil {
				return err
			}
		}
		c.report(DeletedInUse, id, c.usersOf(v))
		delete(m.volumes, name.name)
		c.freeArchive(v.archive)
		c.tellDisks(func(h DiskHypervisor) { h.Free(v.data) })
		return nil
	})
}

func (c *call) grow(m mount, v *volume, size int64) error {
	if v.format == "vmdk" {
		return failf("can't resize this image format")
	}
	grown := *v
	grown.size = roundUp(size, m.extent)
	if err := m.checkRoom(&grown); err != nil {
		return err
	}
	v.size = grown.size
	c.tellDisks(func(h DiskHypervisor) { h.Grow(grown.data, grown.size) })
	return nil
}

func (m mount) diskFileName(owner int, label, format string) string {
	if m.files {
		label += "." + format
	}
	return fmt.Sprintf("vm-%d-%s", owner, label)
}

func (m mount) freeDiskLabel(owner int) string {
	taken := map[string]bool{}
	for _, v := range m.volumes {
		if v.owner == owner {
			_, label, _ := strings.Cut(strings.TrimSuffix(path.Base(v.name), "."+v.format), fmt.Sprintf("-%d-", owner))
			taken[label] = true
		}
	}
	for n := 0; ; n++ {
		if label := fmt.Sprintf("disk-%d", n); !taken[label] {
			return label
		}
	}
}

// makeBase renames a template's disk, where the storage has base images.
func (m mount) makeBase(v *volume) {
	dir, filename := path.Split(v.name)
	if rest, ok := strings.CutPrefix(filename, "vm-"); ok && m.baseImages {
		delete(m.volumes, v.name)
		v.name = dir + "base-" + rest
		m.volumes[v.name] = v
	}
}

func (c *call) rename(m mount, v *volume, owner int) error {
	filename := ""
	if m.Type == "drbd" {
		resource, _, _ := strings.Cut(v.name, "_")
		if !strings.HasPrefix(resource, "pm-") {
			return failf("rename_volume only possible for uuid disk names")
		}
		filename = fmt.Sprintf("%s_%d", resource, owner)
	}
	name, err := m.newName(owner, filename, v.format)
	if err != nil {
		return err
	}
	c.report(MovedInUse, m.idOf(v), c.usersOf(v))
	delete(m.volumes, v.name)
	v.name, v.owner = name.name, owner
	m.add(v)
	return nil
}

package sim

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	kib int64 = 1 << (10 * (iota + 1))
	mib
	gib
	tib

	// maxDiskSize is QEMU's limit for qcow2, applied to every format.
	maxDiskSize = 2048 * tib
)

func roundUp(n, unit int64) int64 { return (n + unit - 1) / unit * unit }

// volume is a disk or a file.
type volume struct {
	volumeName
	contents
	created time.Time
}

// medium is a directory or volume group. It outlives the storage that names it, as data does.
type medium struct {
	// storage is the one that last wrote here.
	storage string
	volumes map[string]*volume
}

// mediumKey has no host for shared storage.
type mediumKey struct{ host, location string }

// mount is a storage as one host sees it.
type mount struct {
	*Storage
	*plugin
	*medium
}

func (s *Server) mount(storage *Storage, h *host) mount {
	key := mediumKey{h.Name, path.Join(storage.Path, storage.VolumeGroup, storage.ThinPool)}
	if storage.Shared {
		key.host = ""
	}
	if s.media[key] == nil {
		s.media[key] = &medium{volumes: map[string]*volume{}}
	}
	return mount{storage, plugins[storage.Type], s.media[key]}
}

// activate mounts a storage that must exist and be enabled on the host.
func (s *Server) activate(name string, h *host) (mount, error) {
	storage, err := s.findStorage(name)
	if err != nil {
		return mount{}, err
	}
	return s.mount(storage, h), storage.checkEnabled(h)
}

// parseVolumeID reads a volume id without looking for the volume.
func (s *Server) parseVolumeID(id string) (*Storage, volumeName, error) {
	storageName, name, ok := strings.Cut(id, ":")
	if !ok {
		return nil, volumeName{}, failf("unable to parse volume ID '%s'", id)
	}
	storage, err := s.findStorage(storageName)
	if err != nil {
		return nil, volumeName{}, err
	}
	parsed, err := plugins[storage.Type].parse(name)
	return storage, parsed, err
}

// locate finds where a volume is or would be.
func (c *call) locate(id string) (mount, volumeName, error) {
	storage, name, err := c.parseVolumeID(id)
	if err != nil {
		return mount{}, name, err
	}
	return c.mount(storage, c.host), name, storage.checkEnabled(c.host)
}

func (c *call) findVolume(id string) (mount, *volume, error) {
	m, name, err := c.locate(id)
	switch {
	case err != nil:
		return m, nil, err
	case m.volumes[name.name] != nil:
		return m, m.volumes[name.name], nil
	case m.files:
		return m, nil, failf("volume '%s' does not exist", id)
	}
	return m, nil, failf("no such logical volume %s/%s", m.VolumeGroup, name.name)
}

// freeVolume succeeds for a volume that is not there.
func (c *call) freeVolume(id string) error {
	m, name, err := c.locate(id)
	if err != nil {
		return err
	}
	if m.backsClones(name) {
		return failf("base volume '%s' is still in use by linked clones", name.name)
	}
	if m.volumes[name.name] == nil {
		c.logf("disk image '%s' does not exist", m.pathOf(name))
	}
	delete(m.volumes, name.name)
	return nil
}

// requireVolume checks access to a volume, for the VM that is to use it or for none.
func (c *call) requireVolume(id string, vmid int) error {
	if strings.HasPrefix(id, "/") {
		return failf("Only root can pass arbitrary filesystem paths. at /usr/share/perl5/PVE/Storage.pm line 651.")
	}
	storage, name, err := c.parseVolumeID(id)
	if err != nil {
		return err
	}
	storagePath := "/storage/" + storage.Name
	switch {
	case c.can(storagePath, "Datastore.Allocate"), name.owner != 0 && name.owner == vmid:
		return nil
	case name.content == "images":
		return cmp.Or(c.require(storagePath, "Datastore.Audit"), c.require(vmPath(name.owner), "VM.Config.Disk"))
	case name.content == "snippets":
		return failf("missing privileges to access %s", id)
	}
	return c.require(storagePath, "Datastore.AllocateSpace", "Datastore.Audit")
}

func (m mount) idOf(v *volume) string { return m.Name + ":" + v.fullName() }

func (m mount) pathOf(name volumeName) string {
	switch {
	case !m.files:
		return path.Join("/dev", m.VolumeGroup, name.name)
	case name.content == "images":
		return path.Join(m.Path, "images", name.name)
	case name.content == "iso":
		return path.Join(m.Path, "template", name.name)
	case name.content == "vztmpl":
		return path.Join(m.Path, "template/cache", path.Base(name.name))
	}
	return path.Join(m.Path, name.name)
}

func (m mount) backsClones(base volumeName) bool {
	for _, v := range m.volumes {
		if v.backing == base.name {
			return true
		}
	}
	return false
}

func (m mount) footprint(v *volume) int64 {
	if m.thick {
		return v.size
	}
	return v.written
}

func (m mount) used() (total int64) {
	for _, v := range m.volumes {
		total += m.footprint(v)
	}
	return total
}

// store adds or replaces a volume if there is room.
func (m mount) store(name volumeName, data contents) (*volume, error) {
	v := &volume{volumeName: name, contents: data, created: time.Now()}
	free := m.capacity() - m.used()
	if old := m.volumes[name.name]; old != nil {
		free += m.footprint(old)
		v.created = old.created
	}
	switch {
	case v.size > maxDiskSize:
		return nil, failf("unable to create image: the image size is too large")
	case m.thick && v.size > free:
		return nil, failf("not enough free space (%d < %d)", free, v.size)
	case m.footprint(v) > free:
		return nil, failf("error writing '%s': No space left on device", m.pathOf(name))
	}
	m.storage, m.volumes[name.name] = m.Name, v
	return v, nil
}

// allocate makes a disk. Without a file name it takes the owner's first free number.
func (m mount) allocate(owner int, filename, format string, data contents) (*volume, error) {
	format = cmp.Or(format, m.formats[0])
	if !slices.Contains(m.formats, format) {
		return nil, failf("unsupported format '%s'", format)
	}
	if filename == "" {
		filename = m.diskFileName(owner, m.freeDiskLabel(owner), format)
	}
	if m.files {
		filename = strconv.Itoa(owner) + "/" + filename
	} else if !strings.HasPrefix(filename, fmt.Sprintf("vm-%d-", owner)) {
		return nil, failf("illegal name '%s' - should be 'vm-%d-*'", filename, owner)
	}
	name, err := m.parse(filename)
	switch {
	case err != nil:
		return nil, err
	case name.backing != "":
		return nil, failf("unable to parse volume filename '%s'", filename)
	case m.volumes[name.name] != nil && m.files:
		return nil, failf("disk image '%s' already exists", m.pathOf(name))
	case m.volumes[name.name] != nil:
		return nil, failf(`lvcreate '%s/%s' error:   Logical Volume "%[2]s" already exists in volume group "%[1]s"`, m.VolumeGroup, name.name)
	}
	data.size = roundUp(data.size, m.extent)
	return m.store(name, data)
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

// nearestFormat is the format asked for, or the storage's default if it lacks that one.
func (m mount) nearestFormat(format string) string {
	return m.formats[max(0, slices.Index(m.formats, format))]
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

// linkClone makes a disk that shares the data of a base image. A thin snapshot, unlike a qcow2
// overlay, does not need its origin afterwards.
func (m mount) linkClone(base *volume, owner int) (*volume, error) {
	data := base.contents
	data.written = 0
	clone, err := m.allocate(owner, "", m.nearestFormat("qcow2"), data)
	if err == nil && m.files {
		clone.backing = base.name
	}
	return clone, err
}

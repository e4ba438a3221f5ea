package sim

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
)

// volume is a disk or a file.
type volume struct {
	volumeName
	contents
	created time.Time
	data    DataID
	// snapshots are oldest first.
	snapshots []*volumeSnapshot
	// origin is the snapshot that a linked clone depends on.
	origin *volumeSnapshot
	// closed is when a running guest last let go of it.
	closed time.Time
	// archive is set for a backup.
	archive *archive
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
	key := mediumKey{h.Name, path.Join(storage.Path, storage.group(), storage.ThinPool)}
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
	return m, nil, failf(m.missing, m.group(), name.name)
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
	case c.can(storagePath, "Datastore.Allocate"), vmid != 0 && (name.owner == vmid || name.backupOf == vmid):
		return nil
	case name.content == "backup":
		return cmp.Or(c.requireSpace(storage.Name), c.require(vmPath(name.backupOf), "VM.Backup"))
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
	case m.Type == "zfspool":
		return path.Join("/dev/zvol", m.Pool, name.name)
	case m.Type == "rbd":
		return "rbd:" + path.Join(m.Pool, name.name)
	case m.Type == "drbd":
		return path.Join("/dev/drbd/by-res", strings.TrimSuffix(name.name, fmt.Sprintf("_%d", name.owner)), "0")
	case m.Type == "pbs":
		return "pbs://" + path.Join(m.Server+":"+m.Datastore, strings.TrimPrefix(name.name, "backup/"))
	case name.content == "backup":
		return path.Join(m.Path, "dump", path.Base(name.name))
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
	if m.reserves() {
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

// nearestFormat is the format asked for, or the storage's default if it lacks that one.
func (m mount) nearestFormat(format string) string {
	return m.formats[max(0, slices.Index(m.formats, format))]
}

// group is the volume group, pool, resource group or datastore of a storage without files.
func (s Storage) group() string { return cmp.Or(s.VolumeGroup, s.Pool, s.ResourceGroup, s.Datastore) }

func (m mount) reserves() bool { return m.thick && !m.Sparse }

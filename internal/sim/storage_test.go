package sim

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestThinVolumes(t *testing.T) {
	s := startSite(t, Options{})
	s.addTemplate("local-lvm")
	assert.Equal(t, "local-lvm:base-9000-disk-0,size=64M", s.Snapshot().Guests[9000].Config["scsi0"])
	s.fails("VM uses local storage", "POST /nodes/pve1/qemu/9000/clone", "newid=100", "target=pve2")
	s.must("POST /nodes/pve1/qemu/9000/clone", "newid=100")
	s.must("DELETE /nodes/pve1/qemu/9000") // a thin snapshot does not hold its origin

	const content = " /nodes/pve1/storage/local-lvm/content"
	s.fails("unsupported format 'qcow2'", "PUT /nodes/pve1/qemu/100/config", "scsi1=local-lvm:1,format=qcow2")
	s.fails("illegal name 'vm-101-x' - should be 'vm-100-*'", "POST"+content, "vmid=100", "filename=vm-101-x", "size=1M")
	s.must("POST"+content, "vmid=100", "filename=vm-100-x", "size=5M")
	s.fails("already exists in volume group", "POST"+content, "vmid=100", "filename=vm-100-x", "size=5M")
	assert.JSONEq(t, `{"path":"/dev/pve/vm-100-x","format":"raw","size":8388608,"used":0}`, string(s.must("GET"+content+"/vm-100-x")))
	assert.Equal(t, []string{"local-lvm:vm-100-disk-0", "local-lvm:vm-100-x"}, column(t, s.must("GET"+content), "volid"))
	assert.JSONEq(t, "[]", string(s.must("GET /nodes/pve2/storage/local-lvm/content")))
	assert.ErrorContains(t, s.Upload("pve1", "local-lvm", "a.raw", http.NoBody), "can't upload to storage type 'lvmthin'")
}

func TestThickVolumes(t *testing.T) {
	s := startSite(t, Options{Topology: withStorage(Storage{Name: "san", Type: "lvm", Shared: true, CapacityGiB: 2})})
	s.addTemplate("san")
	s.fails("Linked clone feature is not supported for 'san:vm-9000-disk-0' (scsi0)", "POST /nodes/pve1/qemu/9000/clone", "newid=100")
	s.must("POST /nodes/pve1/qemu/9000/clone", "newid=100", "full=1", "target=pve2")

	before := s.Snapshot()
	s.fails("not enough free space", "PUT /nodes/pve2/qemu/100/resize", "disk=scsi0", "size=2G")
	s.fails("not enough free space", "POST /nodes/pve1/qemu", "vmid=101", "scsi0=san:1", "scsi1=san:1")
	assert.Equal(t, before, s.Snapshot())
	assert.Equal(t, 128*mib, decode[struct{ Used int64 }](t, s.must("GET /nodes/pve3/storage/san/status")).Used)
}

func TestAFullDirectory(t *testing.T) {
	s := startSite(t, Options{Topology: withStorage(Storage{Name: "small", Type: "dir", Content: []string{"import", "images"}, CapacityGiB: 1})})
	s.must("POST /nodes/pve1/qemu", "vmid=100", "scsi0=small:100") // sparse, so it fits
	_, err := s.do(request{
		method: http.MethodPost, path: "/nodes/pve1/storage/small/upload", params: values{"content": "import", "filename": "a.raw"},
		file: &file{contents: contents{size: 2 * gib, written: 2 * gib}},
	})
	assert.ErrorContains(t, err, "No space left on device")
}

func TestImportingIntoATemplateGivesNoBaseImage(t *testing.T) {
	s := startSite(t, Options{})
	s.addTemplate("shared")
	s.must("POST /nodes/pve1/qemu", "vmid=9001", "template=1", "scsi0=shared:0,import-from=files:import/base.qcow2")
	s.fails("Linked clone feature is not supported", "POST /nodes/pve1/qemu/9001/clone", "newid=100")
}

func TestFilesOutliveTheirStorage(t *testing.T) {
	s := startSite(t, Options{})
	s.addTemplate("shared")
	volumes := s.Snapshot().Volumes
	s.must("DELETE /storage/files")
	assert.Equal(t, volumes, s.Snapshot().Volumes)
	s.must("POST /storage", "storage=again", "type=dir", "path=/srv/files/", "content=import", "nodes=pve1")
	assert.Equal(t, []string{"again:import/base.qcow2"}, column(t, s.must("GET /nodes/pve1/storage/again/content"), "volid"))
	s.fails("storage 'again' is not available on node 'pve2'", "GET /nodes/pve2/storage/again/content")
}

package sim

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var vault = Storage{Name: "vault", Type: "pbs"}

type listedBackup struct {
	VolID, Format, Notes string
	VMID                 int
}

func (s site) backups(storage string) []listedBackup {
	return decode[[]listedBackup](s.t, s.must("GET /nodes/pve1/storage/"+storage+"/content", "content=backup"))
}

func TestRestoreBringsBackWhatWasBackedUp(t *testing.T) {
	for storage, name := range map[string]string{"local": `^local:backup/vzdump-qemu-100-[\d_]{10}-[\d_]{8}\.vma\.zst$`, "vault": `^vault:backup/vm/100/\S+Z$`} {
		s := startSite(t, Options{Topology: withStorage(vault)})
		s.must("POST /nodes/pve1/qemu", "vmid=101", "scsi0=local-lvm:1")
		s.must("POST /nodes/pve1/qemu", "vmid=100", "name=db", "description=notes", "net0=virtio,bridge=vmbr0",
			"scsi0=local-lvm:1,cache=writeback", "scsi1=local-lvm:1,backup=0", "scsi2=local-lvm:vm-101-disk-0,media=cdrom")
		require.NoError(t, s.WriteVolume("pve1", "local-lvm:vm-100-disk-0", 0, []byte("before")))
		s.must("POST /nodes/pve1/vzdump", "vmid=100", "storage="+storage, "compress=zstd", "notes-template={{guestname}} on {{node}}")
		require.NoError(t, s.WriteVolume("pve1", "local-lvm:vm-100-disk-0", 0, []byte("spoilt")))
		was, listed := s.Snapshot().Guests[100].Config, s.backups(storage)
		require.Len(t, listed, 1)
		assert.Regexp(t, name, listed[0].VolID)
		assert.Equal(t, "db on pve1", listed[0].Notes)
		assert.Equal(t, 100, listed[0].VMID)

		archive := "archive=" + listed[0].VolID
		s.fails("already exists", "POST /nodes/pve1/qemu", "vmid=100", archive)
		s.fails("conflicts with option 'archive'", "POST /nodes/pve1/qemu", "vmid=200", archive, "scsi0=shared:1")
		s.must("POST /nodes/pve1/qemu", "vmid=200", archive, "storage=shared", "unique=1")
		config := s.Snapshot().Guests[200].Config
		assert.Equal(t, "shared:200/vm-200-disk-0.raw,cache=writeback,size=1G", config["scsi0"])
		assert.Equal(t, "notes\nscsi1: "+was["scsi1"], config["description"])
		assert.NotContains(t, config, "scsi1")
		assert.Equal(t, was["scsi2"], config["scsi2"], "a cdrom is neither copied nor changed")
		for _, key := range []string{"net0", "smbios1", "vmgenid"} {
			assert.NotEqual(t, was[key], config[key])
		}

		s.must("POST /nodes/pve1/qemu", "vmid=100", archive, "force=1")
		assert.Equal(t, "local-lvm:vm-100-disk-1", s.Snapshot().Guests[100].Config["unused0"])
		for _, disk := range []string{"shared:200/vm-200-disk-0.raw", "local-lvm:vm-100-disk-0"} {
			data, err := s.ReadVolume("pve1", disk, 0, 6)
			require.NoError(t, err)
			assert.Equal(t, "before", string(data))
		}
		s.must("PUT /nodes/pve1/qemu/100/config", "protection=1")
		s.fails("protection mode enabled", "POST /nodes/pve1/qemu", "vmid=100", archive, "force=1")
	}
}

func TestBackupIsWholeOnlyThroughTheGuestThatWrites(t *testing.T) {
	s := startSite(t, Options{Topology: withStorage(vault)})
	s.must("POST /nodes/pve1/qemu", "vmid=100", "scsi0=shared:1")
	s.must("POST /nodes/pve1/qemu", "vmid=101", "scsi0=shared:100/vm-100-disk-0.raw", "start=1")
	s.WaitIdle()
	s.must("POST /nodes/pve1/vzdump", "all=1", "storage=vault")
	var torn []bool
	for _, v := range s.Snapshot().Volumes {
		if v.Content == "backup" {
			torn = append(torn, v.Torn)
		}
	}
	assert.Equal(t, []bool{true, false}, torn)
}

func TestBackupRefusals(t *testing.T) {
	s := startSite(t, Options{Topology: withStorage(vault)})
	s.must("POST /nodes/pve1/qemu", "vmid=100", "scsi0=shared:1")
	s.fails("wrong content type", "POST /nodes/pve1/vzdump", "vmid=100", "storage=shared")
	s.fails("job errors", "POST /nodes/pve1/vzdump", "vmid=999")
	s.SetGuestLock(100, "migrate")
	s.fails("job errors", "POST /nodes/pve1/vzdump", "vmid=100")
	s.SetGuestLock(100, "")
	assert.JSONEq(t, `"OK"`, string(s.must("POST /nodes/pve2/vzdump", "vmid=100")))
	assert.Empty(t, s.backups("local"))

	s.must("POST /nodes/pve1/vzdump", "vmid=100")
	stranger := s.as("stranger@pve", "/storage=PVEDatastoreUser", "/vms/200=PVEVMAdmin")
	assert.JSONEq(t, "[]", string(stranger.expect("200 OK", "GET /nodes/pve1/storage/local/content")))
	status, _ := stranger.send("POST /nodes/pve1/qemu", "vmid=200", "archive="+s.backups("local")[0].VolID)
	assert.Contains(t, status, "(/vms/100, VM.Backup)")
}

package sim

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAHypervisorFollowsData(t *testing.T) {
	log := &diskLog{}
	s, id := startVolumeSite(t, "lvmthin", Options{Guests: log})
	s.must("PUT"+worker+"/config", "scsi1="+id+",wwn=0x6000000000000500")
	s.must("PUT"+worker+"/resize", "disk=scsi1", "size=1G")
	s.must("POST"+holder+"/snapshot", "snapname=first")
	s.must("POST"+holder+"/clone", "newid=501", "snapname=first")
	s.must("PUT"+worker+"/config", "delete=scsi1")
	s.must("POST" + holder + "/snapshot/first/rollback")
	s.must("DELETE" + holder + "/snapshot/first")
	s.must("POST"+holder+"/move_disk", "disk=scsi0", "target-vmid=100", "target-disk=scsi2")
	s.must("POST /nodes/pve2/storage/data/content", "vmid=100", "filename=vm-100-disk-0", "size=4M")
	s.must("POST"+worker+"/migrate", "target=pve2", "online=1", "with-local-disks=1")
	assert.Equal(t, "data:vm-100-disk-1,size=1G", s.Snapshot().Guests[100].Config["scsi2"], "its name was taken")
	s.must("POST /nodes/pve2/qemu/100/move_disk", "disk=scsi2", "storage=shared", "delete=1")
	assert.Equal(t, []string{
		"on 100", "plug 100 scsi1 0 0x6000000000000500", "grow 0 1G", "copy 0 1", "copy 1 2", "unplug 100 scsi1", "copy 1 0", "free 1",
		"plug 100 scsi2 0", "copy 0 3", "unplug 100 scsi2", "plug 100 scsi2 3", "free 0",
	}, log.events)
	assert.Empty(t, s.Incidents())
}

func TestHotplugProblems(t *testing.T) {
	log := &diskLog{}
	s, id := startVolumeSite(t, "nfs", Options{Guests: log})
	const config = "PUT" + worker + "/config"
	pending := func() map[string]string { return s.Snapshot().Guests[100].Pending }

	s.Inject(Fault{Method: "PUT", Count: 1, HotplugError: "duplicate property 'throttle-drive-scsi2'"})
	s.expect("400 Parameter verification failed.", config, "scsi2="+id)
	s.must(config, "name=other")
	assert.Contains(t, pending(), "scsi2")
	s.must(config, "revert=scsi2")
	assert.Empty(t, pending())

	s.SetUnplugRefused(100, true)
	s.must(config, "virtio1="+id)
	for range 2 {
		s.fails("error on hot-unplugging device 'virtio1' - still busy in guest?", config, "delete=virtio1")
	}
	assert.Equal(t, map[string]string{"virtio1": ""}, pending())
	assert.Equal(t, []string{"on 100", "plug 100 virtio1 0"}, log.events)

	s.must(config, "scsihw=virtio-scsi-single")
	s.must("POST" + worker + "/status/stop")
	s.must("POST" + worker + "/status/start")
	s.must(config, "scsi1="+id)
	s.must(config, "scsi1="+id+",cache=none")
	assert.Contains(t, pending(), "scsi1", "the cache mode waits for a restart")
	s.fails("error on hot-unplugging device 'virtioscsi1'", config, "delete=scsi1")
	s.must(config, "delete=scsi1")
	assert.Empty(t, pending())
}

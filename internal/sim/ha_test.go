package sim

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
)

func (s site) whereAndWhether(vmid int) string {
	g := s.Snapshot().Guests[vmid]
	return fmt.Sprint(g.Host, " ", g.Running)
}

func TestHAFollowsItsRules(t *testing.T) {
	log := &diskLog{}
	s := startSite(t, Options{Guests: log})
	before := s.Snapshot()
	s.must("POST /nodes/pve1/qemu", "vmid=100", "scsi0=shared:1", "ha-managed=1", "start=1")
	s.must("POST /nodes/pve1/qemu", "vmid=101", "scsi0=shared:1", "ha-managed=1", "start=1")
	s.must("POST /cluster/ha/rules", "rule=apart", "type=resource-affinity", "affinity=negative", "resources=vm:100,vm:101")
	assert.Equal(t, []string{"pve2 true", "pve1 true"}, []string{s.whereAndWhether(100), s.whereAndWhether(101)})
	assert.Equal(t, []string{"on 100", "on 101"}, log.events, "a live migration is no power cycle")

	s.SetHostOnline("pve2", false)
	assert.Equal(t, "pve2 true", s.whereAndWhether(100))
	s.FenceHost("pve2")
	assert.Equal(t, "pve3 true", s.whereAndWhether(100))
	s.FenceHost("pve3")
	assert.Equal(t, []string{"recovery", "started"}, column(t, s.must("GET /cluster/resources", "type=vm"), "hastate"))
	s.SetHostOnline("pve2", true)
	s.SetHostOnline("pve3", true)
	assert.Contains(t, string(s.must("POST /nodes/pve2/qemu/100/migrate", "target=pve3", "online=1")), "hamigrate")
	assert.Equal(t, "pve3 true", s.whereAndWhether(100))

	for _, path := range []string{" /nodes/pve3/qemu/100", " /nodes/pve1/qemu/101"} {
		s.must("POST" + path + "/status/stop")
		s.must("DELETE"+path, "purge=1")
	}
	assert.Equal(t, before, s.Snapshot())
	assert.Empty(t, s.Incidents())
}

func TestHACannotRecoverALocalDisk(t *testing.T) {
	s := startSite(t, Options{})
	s.must("POST /nodes/pve2/qemu", "vmid=100", "scsi0=local-lvm:1", "ha-managed=1", "start=1")
	s.FenceHost("pve2")
	assert.Equal(t, "pve1 false", s.whereAndWhether(100))
	s.fails("in error state, must be disabled", "PUT /cluster/ha/resources/vm:100", "state=started")
	s.must("PUT /cluster/ha/resources/vm:100", "state=disabled")
	s.must("PUT /cluster/ha/resources/vm:100", "state=stopped")
}

func TestVersion8(t *testing.T) {
	s := startSite(t, Options{Topology: Topology{Version: 8}})
	assert.Equal(t, "8.4", lookUp(decode[any](t, s.must("GET /version")), "release"))
	s.fails("invalid privilege", "POST /access/roles", "roleid=new", "privs=VM.GuestAgent.Audit")
	s.must("POST /access/roles", "roleid=old", "privs=VM.Monitor")
	s.fails("501", "GET /cluster/ha/rules")

	s.must("POST /nodes/pve1/qemu", "vmid=100")
	s.as("user@pve", "/=PVEAuditor").expect("403 Permission check failed (/vms/100, VM.Monitor)", "GET /nodes/pve1/qemu/100/agent/network-get-interfaces")
	s.must("POST /cluster/ha/groups", "group=back", "nodes=pve2:2,pve3:1", "restricted=1")
	s.must("POST /cluster/ha/resources", "sid=100", "group=back")
	assert.Equal(t, "pve2 true", s.whereAndWhether(100))
	s.FenceHost("pve2")
	assert.Equal(t, "pve3 true", s.whereAndWhether(100))
	s.SetHostOnline("pve2", true)
	assert.Equal(t, "pve2 true", s.whereAndWhether(100), "it fails back")
	s.fails("ha group is used by service 'vm:100'", "DELETE /cluster/ha/groups/back")
}

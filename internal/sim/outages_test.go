package sim

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAnOfflineHost(t *testing.T) {
	s := startSite(t, Options{})
	s.must("POST /nodes/pve2/qemu", "vmid=100", "start=1")
	statuses := func(kind string) []string { return column(t, s.must("GET /cluster/resources", "type="+kind), "status") }

	s.SetHostOnline("pve2", false)
	s.expect("595 No route to host", "GET /nodes/pve2/qemu/100/config")
	s.expect("400 Parameter verification failed.", "GET /cluster/nextid", "vmid=100")
	assert.Equal(t, []string{"online", "offline", "online"}, statuses("node"))
	assert.Equal(t, []string{"unknown"}, statuses("vm"))
	assert.Equal(t, []string{"available", "unknown", "available"}, statuses("storage")[:3])

	s.SetHostOnline("pve2", true)
	assert.Equal(t, []string{"running"}, statuses("vm"))
}

func TestAHostLeavesTheCluster(t *testing.T) {
	s, id := startVolumeSite(t, "rbd", Options{})
	s.must("PUT"+worker+"/config", "scsi1="+id)
	s.RemoveHost("pve1")
	s.fails("hostname lookup 'pve1' failed", "GET"+holder+"/config")
	assert.Equal(t, []string{"pve2", "pve3"}, column(t, s.must("GET /nodes"), "node"))
	assert.Equal(t, []string{"unknown", "unknown"}, column(t, s.must("GET /cluster/resources", "type=vm"), "status"))
	s.RemoveGuestConfig(100)
	s.MoveGuestConfig(500, "pve3")
	s.must("DELETE /nodes/pve3/qemu/500")
	assert.Empty(t, s.Snapshot().Volumes)
	assert.Empty(t, s.Incidents())
}

func TestAHostBootsItsGuests(t *testing.T) {
	s := startSite(t, Options{})
	s.must("POST /nodes/pve2/qemu", "vmid=100", "onboot=1", "start=1")
	s.must("POST /nodes/pve2/qemu", "vmid=101", "start=1")
	s.PowerOffHost("pve2")
	assert.False(t, s.Snapshot().Guests[100].Running)
	s.SetHostOnline("pve2", true)
	assert.True(t, s.Snapshot().Guests[100].Running)
	assert.False(t, s.Snapshot().Guests[101].Running)
}

func TestADeadHostsGuestsSeemToRunForFiveMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, err := newServer(Options{Latency: Latency{Statistics: TypicalLatency.Statistics}})
		require.NoError(t, err)
		defer server.cancel()
		s := site{Server: server, t: t}
		s.must("POST /nodes/pve2/qemu", "vmid=100", "start=1")
		time.Sleep(time.Minute)
		s.PowerOffHost("pve2")
		for _, want := range []string{"running", "unknown"} {
			time.Sleep(4 * time.Minute)
			assert.Equal(t, []string{want}, column(t, s.must("GET /cluster/resources", "type=vm"), "status"))
		}
	})
}

func TestLostQuorum(t *testing.T) {
	s := startSite(t, Options{})
	s.must("POST /nodes/pve1/qemu", "vmid=100", "start=1")
	s.SetQuorate(false)
	before := s.Snapshot()
	assert.Contains(t, column(t, s.must("GET /cluster/status"), "quorate"), "0")
	s.fails("cluster not ready - no quorum?", "POST /nodes/pve1/qemu", "vmid=101")
	s.fails("Permission denied", "PUT /nodes/pve1/qemu/100/config", "name=other")
	s.fails("no quorum!", "POST /pools", "poolid=new")
	s.fails("no quorum!", "POST /nodes/pve1/storage/shared/content", "vmid=100", "filename=vm-100-a.raw", "size=1M")
	assert.Equal(t, before, s.Snapshot())
	s.must("POST /nodes/pve1/qemu/100/status/stop")
	s.SetQuorate(true)
	s.must("POST /nodes/pve1/qemu/100/status/start")
}

package sim

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFaultsAndCalls(t *testing.T) {
	s := startSite(t, Options{})
	s.Inject(Fault{Method: "POST", Path: "^/pools$", Skip: 1, Count: 1, Status: 500, Message: "no quorum!"})
	s.expect("200 OK", "POST /pools", "poolid=skipped")
	s.must("POST /pools", "poolid=operator")
	s.expect("200 OK", "GET /pools")
	s.expect("500 no quorum!", "POST /pools", "poolid=refused")

	remove := s.Inject(Fault{Drop: DropBefore})
	s.expect("dropped", "POST /pools", "poolid=lost")
	remove()
	s.Inject(Fault{TokenID: "other@pve!token", Status: 503})
	s.Inject(Fault{Drop: DropAfter, Count: 1})
	s.expect("dropped", "POST /pools", "poolid=unanswered")
	assert.Equal(t, []string{"operator", "skipped", "unanswered"}, sortedKeys(s.Snapshot().Pools))

	var statuses []int
	for _, c := range s.Calls() {
		statuses = append(statuses, c.Status)
	}
	assert.Equal(t, []int{200, 200, 500, 0, 200}, statuses)
	assert.Equal(t, Call{Method: http.MethodPost, Path: "/pools", Params: form("poolid=skipped"), TokenID: adminToken, Status: 200}, s.Calls()[0])
	s.ResetCalls()
	assert.Empty(t, s.Calls())
}

func TestHistoryIsBounded(t *testing.T) {
	s := startSite(t, Options{})
	for range maxCalls + 1 {
		s.record(request{}, 200)
	}
	assert.Len(t, s.Calls(), maxCalls-maxCalls/10+1)
	for range maxEndedTasks + 1 {
		s.must("POST /nodes/pve1/qemu/100/status/stop")
	}
	assert.Len(t, s.tasks.byUPID, maxEndedTasks)
}

func TestAFailedTaskChangesNothing(t *testing.T) {
	s := startSite(t, Options{})
	s.addTemplate("shared")
	s.must("POST /nodes/pve1/qemu/9000/clone", "newid=100")
	s.must("POST /nodes/pve1/qemu", "vmid=101", "start=1")
	before := s.Snapshot()
	s.Inject(Fault{TaskError: "disk on fire"})
	for endpoint, params := range map[string][]string{
		"POST /nodes/pve1/qemu":                                      {"vmid=102", "scsi0=shared:1"},
		"POST /nodes/pve1/qemu/9000/clone":                           {"newid=102"},
		"POST /nodes/pve1/qemu/100/config":                           {"scsi1=shared:1"},
		"PUT /nodes/pve1/qemu/100/resize":                            {"disk=scsi0", "size=1G"},
		"POST /nodes/pve1/qemu/100/template":                         nil,
		"POST /nodes/pve1/qemu/100/migrate":                          {"target=pve2"},
		"POST /nodes/pve1/qemu/100/status/start":                     nil,
		"POST /nodes/pve1/qemu/101/status/stop":                      nil,
		"DELETE /nodes/pve1/qemu/100":                                nil,
		"DELETE /nodes/pve1/storage/files/content/import/base.qcow2": nil,
	} {
		upid := decode[string](t, s.expect("200 OK", endpoint, params...))
		status := decode[any](t, s.must("GET /nodes/pve1/tasks/"+upid+"/status"))
		assert.Contains(t, lookUp(status, "exitstatus"), "disk on fire", endpoint)
		assert.Equal(t, before, s.Snapshot(), endpoint)
	}
}

func TestACloneInFlight(t *testing.T) {
	s := startSite(t, Options{})
	s.addTemplate("shared")
	s.must("POST /pools", "poolid=a")
	acls := []string{"/pool/a=PVEVMAdmin", "/vms/9000=PVETemplateUser", "/storage=PVEDatastoreUser"}
	creator, other := s.as("creator@pve", acls...), s.as("other@pve", acls...)
	release := make(chan struct{})
	s.Inject(Fault{Path: "/clone$", HoldTask: release})
	upid := decode[string](t, creator.expect("200 OK", "POST /nodes/pve1/qemu/9000/clone", "newid=100", "pool=a", "target=pve2"))

	assert.Equal(t, Guest{
		VMID: 100, Host: "pve1", Config: map[string]string{"lock": "clone", "description": " qmclone temporary file"}, Pending: map[string]string{},
	}, s.Snapshot().Guests[100])
	assert.Equal(t, []string{upid}, column(t, creator.expect("200 OK", "GET /nodes/pve1/tasks", "source=active"), "upid"))
	assert.Equal(t, []string{upid}, column(t, s.must("GET /nodes/pve1/tasks", "source=active"), "upid"))
	assert.JSONEq(t, "[]", string(other.expect("200 OK", "GET /nodes/pve1/tasks", "source=active")))
	s.fails("can't lock file '/var/lock/qemu-server/lock-9000.conf'", "DELETE /nodes/pve1/qemu/9000")

	close(release)
	s.WaitIdle()
	creator.expect("200 OK", "GET /nodes/pve2/qemu/100/config")
	assert.JSONEq(t, "[]", string(s.must("GET /nodes/pve1/tasks", "source=active")))
}

func TestCloseInterruptsTasksAndPowersOff(t *testing.T) {
	power := &powerLog{on: map[int]Machine{}}
	s := startSite(t, Options{Guests: power})
	s.must("POST /nodes/pve1/qemu", "vmid=100", "start=1")
	s.expect("200 OK", "POST /nodes/pve1/qemu/100/status/shutdown", "timeout=3600")
	require.Contains(t, power.on, 100)
	s.Close()
	assert.Empty(t, power.on)
	s.expect("dropped", "GET /version")
}

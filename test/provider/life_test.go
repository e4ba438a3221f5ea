package provider

import (
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/test/lab"
)

var lives = []scenario{
	{name: "a stopped VM is started once it is unlocked and its host is not shutting down", run: autoStart},
	{name: "a paused cluster's machines are left alone", run: pause},
	{name: "HA with rules", run: func(s *scene) { highAvailability(s, "rule") }},
	{name: "HA with groups", sim: version8, run: func(s *scene) { highAvailability(s, "group") }},
	{name: "HA just after an upgrade from 8 to 9", run: func(s *scene) {
		s.Front(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/api2/json/version" {
				_, _ = io.WriteString(w, `{"data":{"version":"8.4.1"}}`)
				return
			}
			s.Sim.Handler().ServeHTTP(w, r)
		}))
		s.AllowHA()
		tenant := s.Tenant(shared)
		tenant.Spec.HighAvailability = true
		s.upWith(s.Site(), tenant, s.Image(shared))
		machine := s.askFor("worker", func(m *v1alpha1.ProxmoxMachineSpec) { m.HighAvailability, m.AutoStart = true, nil })
		s.runs(machine)
		assert.NotEmpty(s.T, s.Calls("GET /cluster/ha/groups"))
		assert.Contains(s.T, s.Sim.Snapshot().HA, "rule:moorage-1000-"+machine.Spec.ID[:8])
	}},
	{name: "a VM that the operator put under HA is destroyed", run: func(s *scene) {
		s.up(shared)
		machine := s.running("worker")
		s.Admin("POST", "/cluster/ha/resources", "sid", "vm:1000")
		s.Delete(machine)
		s.AwaitGone(machine)
		assert.Empty(s.T, s.Sim.Snapshot().HA)
	}},
}

func autoStart(s *scene) {
	// The simulator has no bulk actions, so the task of a host that shuts down is put in front of it.
	var shuttingDown atomic.Bool
	s.Front(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if shuttingDown.Load() && strings.HasSuffix(r.URL.Path, "/tasks") {
			_, _ = io.WriteString(w, `{"data":[{"upid":"UPID:pve1:00001234:00005678:68000000:stopall::root@pam:"}]}`)
			return
		}
		s.Sim.Handler().ServeHTTP(w, r)
	}))
	s.up(shared)
	machine := s.askFor("worker", func(m *v1alpha1.ProxmoxMachineSpec) { m.AutoStart = nil })
	s.runs(machine)
	// Nothing can start the VM between the two steps.
	hold := s.Sim.Inject(sim.Fault{Path: "/status/start$", Status: 500})
	s.Admin("POST", vmPath(machine)+"/status/stop")
	s.Sim.SetGuestLock(lab.FirstVMID, "backup")
	hold()
	s.Shows(machine, "Locked", "backup")
	assert.False(s.T, s.vm(machine).Running)
	shuttingDown.Store(true)
	s.Shows(machine, "Locked", "stopall")
	s.Sim.SetGuestLock(lab.FirstVMID, "")
	shuttingDown.Store(false)
	s.runs(machine)
}

func pause(s *scene) {
	s.up(shared)
	old := s.running("old")
	awaitPaused := func(machine *v1alpha1.ProxmoxMachine, paused bool) {
		s.AwaitCondition(machine, clusterv1.PausedCondition, func(c *metav1.Condition) bool { return (c.Status == metav1.ConditionTrue) == paused })
	}
	awaitPaused(old, false)
	cluster := &clusterv1.Cluster{ObjectMeta: s.Named("main")}
	s.Edit(cluster, func() { cluster.Spec.Paused = new(true) })
	awaitPaused(old, true)
	s.Sim.ResetCalls()
	s.Delete(old)
	fresh := s.ask("new")
	awaitPaused(fresh, true)
	assert.Empty(s.T, fresh.Spec.ID)
	assert.Empty(s.T, s.Writes())

	s.Edit(cluster, func() { cluster.Spec.Paused = new(false) })
	s.runs(fresh)
	awaitPaused(fresh, false)
	s.AwaitGone(old)
}

func highAvailability(s *scene, placedBy string) {
	tenant := s.Tenant(shared, local)
	tenant.Spec.HighAvailability, tenant.Spec.Hosts = true, []string{"pve2", "pve3"}
	s.upWith(s.Site(), tenant, s.Image(shared))
	machine := s.askFor("worker", func(m *v1alpha1.ProxmoxMachineSpec) { m.HighAvailability, m.AutoStart = true, nil })
	s.Shows(machine, "MissingPrivilege", "pveum acl modify / --roles MoorageOperatorHA", "--propagate 0")
	assert.Empty(s.T, s.Calls("/clone"))
	s.AllowHA()
	require.Equal(s.T, []string{"pve2"}, s.runs(machine))
	s.Shows(s.askFor("local", func(m *v1alpha1.ProxmoxMachineSpec) { m.HighAvailability, m.Storage = true, local }), "Unschedulable", "does not share storage local-lvm")

	entries, placement := s.Sim.Snapshot().HA, placedBy+":moorage-1000-"+machine.Spec.ID[:8]
	require.ElementsMatch(s.T, []string{"vm:1000", placement}, slices.Collect(maps.Keys(entries)))
	assert.Equal(s.T, "pve2,pve3", entries[placement]["nodes"])

	// The empty pve1 is not the tenant's.
	s.Sim.FenceHost("pve2")
	s.awaitZone(machine, "pve3")
	s.Sim.WaitIdle()
	assert.Equal(s.T, []string{"pve3"}, s.runs(machine))
	assert.Len(s.T, s.Calls("/clone"), 1)
	s.Sim.SetHostOnline("pve2", true)

	s.Delete(machine)
	s.AwaitGone(machine)
	assert.Empty(s.T, s.Sim.Snapshot().HA)
	for _, call := range s.Calls("/cluster/ha/") {
		assert.Regexp(s.T, "^/cluster/ha/(resources|"+placedBy+"s)", call.Path, "the other version's way")
	}
}

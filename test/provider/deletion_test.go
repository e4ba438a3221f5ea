package provider

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/test/lab"
)

var deletions = []scenario{
	{name: "another VM has the VMID of a failed clone", run: func(s *scene) {
		s.up(shared)
		s.Sim.Inject(sim.Fault{Path: "/clone$", Status: http.StatusInternalServerError, Message: "clone failed: no space left"})
		machine := s.ask("worker")
		s.Shows(machine, "ProxmoxError", "no space left")
		s.Edit(machine, func() { machine.Annotations = map[string]string{clusterv1.PausedAnnotation: ""} })
		s.Delete(machine)
		s.Foreign(func() { s.RunVM(machine.Spec.Placement.Host, lab.FirstVMID, "pool", s.Pool()) })
		s.Edit(machine, func() { machine.Annotations = nil })
		s.AwaitGone(machine)
	}},
	{name: "another VM has the VMID by the time that a deletion runs again", run: func(s *scene) {
		var once sync.Once
		s.Front(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodDelete && strings.HasSuffix(r.URL.Path, "/qemu/1000") {
				once.Do(func() {
					s.Sim.Handler().ServeHTTP(httptest.NewRecorder(), r)
					s.Sim.WaitIdle()
					s.Foreign(func() { s.RunVM("pve1", lab.FirstVMID, "pool", s.Pool()) })
					panic(http.ErrAbortHandler) // The answer is lost.
				})
			}
			s.Sim.Handler().ServeHTTP(w, r)
		}))
		s.up(shared)
		machine := s.askFor("worker", func(m *v1alpha1.ProxmoxMachineSpec) { m.Hosts = []string{"pve1"} })
		s.runs(machine)
		s.Delete(machine)
		s.AwaitGone(machine)
		assert.Equal(s.T, "by-hand", s.vm(machine).Config["name"])
		assert.Len(s.T, s.Calls("DELETE "+vmPath(machine)), 1)
	}},
	{name: "another VM has the VMID of one destroyed by hand", run: func(s *scene) {
		s.up(shared)
		machines := []*v1alpha1.ProxmoxMachine{s.running("a"), s.running("b")}
		// The tenant's token can read the first newcomer, and not the second.
		for i, params := range [][]string{{"pool", s.Pool()}, nil} {
			vm := s.vm(machines[i])
			s.DestroyVM(vm.Host, vm.VMID)
			s.Foreign(func() { s.RunVM(vm.Host, vm.VMID, params...) })
		}
		for _, machine := range machines {
			s.Shows(machine, v1alpha1.GuestGoneReason, "no longer exists", "delete Machine "+machine.Name)
			s.Delete(machine)
			s.AwaitGone(machine)
		}
	}},
	{name: "failed stop, slow stop and failed destroy", run: func(s *scene) {
		s.up(shared)
		old := s.running("old")
		hold := make(chan struct{})
		s.Sim.Inject(sim.Fault{Path: "/status/stop$", Count: 1, TaskError: "VM quit/powerdown failed"})
		s.Sim.Inject(sim.Fault{Path: "/status/stop$", HoldTask: hold})
		mend := s.Sim.Inject(sim.Fault{Method: "DELETE", Path: vmPath(old), TaskError: "VM 1000 is running - destroy failed"})
		s.Delete(old)
		s.AwaitCalls("/status/stop", 2)
		assert.NotEqual(s.T, old.Spec.Placement.VMID, s.running("new").Spec.Placement.VMID)
		assert.Empty(s.T, s.Calls("DELETE "+vmPath(old)), "destroyed before it had stopped")
		close(hold)
		s.Shows(old, "ProxmoxError", "destroy failed")
		mend()
		s.AwaitGone(old)
		assert.Zero(s.T, s.vm(old))
	}},
	{name: "deleted while waiting for bootstrap data", run: func(s *scene) {
		s.up(shared)
		s.Delete(&corev1.Secret{ObjectMeta: s.Named("main")})
		s.Sim.ResetCalls()
		machine := s.ask("worker")
		s.Shows(machine, "WaitingForBootstrapData", "Secret main")
		require.NotEmpty(s.T, machine.Status.Addresses)
		s.Delete(machine)
		s.AwaitGone(machine)
		s.awaitNone(&ipamv1.IPAddressList{}, client.InNamespace(s.Name))
		for _, call := range append(s.Calls("/qemu"), s.Calls("/nextid")...) {
			assert.Equal(s.T, lab.OperatorToken, call.TokenID, "only the image may look at its template: %s %s", call.Method, call.Path)
		}
	}},
	{name: "a bare 500 does not mean gone", run: func(s *scene) {
		s.deleteUnreadable(func() func() {
			return s.Sim.Inject(sim.Fault{Path: "/config$", Status: http.StatusInternalServerError})
		}, "ProxmoxError", "500 Internal Server Error")
	}},
	{name: "a 403 does not mean gone", run: func(s *scene) {
		s.deleteUnreadable(s.withholdPool, "MissingPrivilege", "VM.Audit", s.TenantToken())
	}},
	{name: "an operator's protection holds", run: func(s *scene) {
		s.up(shared)
		machine := s.running("worker")
		s.Admin("PUT", vmPath(machine)+"/config", "protection", "1")
		s.Delete(machine)
		s.Shows(machine, "Protected", "qm set 1000 --protection 0")
		assert.True(s.T, s.vm(machine).Running)
		s.Admin("PUT", vmPath(machine)+"/config", "protection", "0")
		s.AwaitGone(machine)
	}},
}

// deleteUnreadable deletes two machines whose VMs give the same error, though only one of them exists.
func (s *scene) deleteUnreadable(obstruct func() (mend func()), reason string, words ...string) {
	s.up(shared)
	destroyed, present := s.running("destroyed"), s.running("present")
	mend := obstruct()
	s.DestroyVM(s.vm(destroyed).Host, s.vm(destroyed).VMID)
	s.Delete(destroyed)
	s.Delete(present)
	s.AwaitGone(destroyed)
	s.Shows(present, reason, words...)
	assert.True(s.T, s.vm(present).Running)
	mend()
	s.AwaitGone(present)
	assert.Zero(s.T, s.vm(present))
}

// withholdPool takes the tenant's rights on its pool, and keeps Moorage from giving them back until mend is called.
func (s *scene) withholdPool() (mend func()) {
	mend = s.Sim.Inject(sim.Fault{Method: "PUT", Path: "/access/acl", Status: http.StatusForbidden})
	s.Admin("PUT", "/access/acl", "path", "/pool/"+s.Pool(), "roles", "MoorageGuests", "tokens", s.TenantToken(), "delete", "1")
	return mend
}

package soak

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/test/lab"
)

// The soak's faults all end, and leave nothing behind. These do not end, or need someone's hand.
func TestLastingTrouble(t *testing.T) {
	m := startMoorage(t)
	for name, test := range map[string]func(*testing.T, moorage){
		"one host cannot list its storages":     testBrokenListing,
		"the first endpoint has no quorum":      testEndpointWithoutQuorum,
		"a half-made clone inherits protection": testInheritedProtection,
		"a storage is disabled":                 testDisabledStorage,
		"a storage fails during a destroy":      testStorageFailingDuringDestroy,
	} {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(t, m) })
	}
}

func testBrokenListing(t *testing.T, m moorage) {
	w := newWorld(t, m, layout{tenants: 1, imageStorage: ceph})
	w.Sim.Inject(sim.Fault{Path: "^/nodes/pve1/storage/(" + local + "|" + files + ")/content$", Status: http.StatusInternalServerError})
	tenant := w.tenants[0]
	tenant.addVolume(files, tenant.addWorker(local), "pve2")
	tenant.addWorker(local)
	for _, vm := range w.converge().vms {
		assert.NotEqual(t, "pve1", vm.Host)
	}
	assert.NotContains(t, w.Sim.Snapshot().Guests, orphanVMID, "a disk on a host that does answer bears this VMID")
	w.tearDown()
}

func testEndpointWithoutQuorum(t *testing.T, m moorage) {
	// What pve1 shows once it is cut off is another simulator's.
	alone, err := sim.Start(sim.Options{})
	require.NoError(t, err)
	t.Cleanup(alone.Close)
	alone.SetHostOnline("pve2", false)
	alone.SetHostOnline("pve3", false)
	alone.SetQuorate(false)
	var cutOff atomic.Bool
	w := newWorld(t, m, layout{tenants: 1, imageStorage: ceph, otherEndpoints: func(l *lab.Lab) []string {
		pve1 := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !cutOff.Load() {
				l.Sim.Handler().ServeHTTP(w, r)
				return
			}
			id, secret := alone.AdminToken()
			r.Header.Set("Authorization", "PVEAPIToken="+id+"="+secret)
			alone.Handler().ServeHTTP(w, r)
		}))
		pve1.Config.ErrorLog = log.New(io.Discard, "", 0)
		pve1.StartTLS()
		t.Cleanup(pve1.Close)
		return []string{pve1.URL}
	}})
	cutOff.Store(true)
	w.poll()
	w.tenants[0].addWorker(ceph, "pve2")
	w.converge()
	assert.NotEmpty(t, alone.Calls())
	for _, c := range alone.Calls() {
		assert.Equal(t, http.MethodGet, c.Method, c.Path)
	}
	w.tearDown()
}

func testInheritedProtection(t *testing.T, m moorage) {
	w := newWorld(t, m, layout{tenants: 1, imageStorage: ceph})
	template, tenant := w.image.Spec.Templates[0], w.tenants[0]
	protect := func(value string) {
		w.Admin("PUT", lab.VMPath(template.Host, int(template.VMID))+"/config", "protection", value)
	}
	protect("1")
	lifting := &trap{percent: 100, suits: func(c call) bool { return c.Params.Get("delete") == "protection" }, ways: []way{
		faulty("gets 500", sim.Fault{Status: http.StatusInternalServerError}),
	}}
	mend := w.front.set(lifting)
	worker := tenant.addWorker(ceph)
	w.await(lifting.felt)
	tenant.removeWorker(worker)
	mend()
	w.converge()
	protect("0")
	w.tearDown()
}

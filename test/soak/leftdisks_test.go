package soak

import (
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
)

func testDisabledStorage(t *testing.T, m moorage) {
	w := newWorld(t, m, layout{tenants: 1, imageStorage: ceph})
	tenant := w.tenants[0]
	worker, data := tenant.addWorker(thick), tenant.addVolume(thick, nil)
	w.converge()

	w.Admin("PUT", "/storage/"+thick, "disable", "1")
	w.poll()
	tenant.removeWorker(worker)
	tenant.removeDisk(data)
	w.Shows(tenant.Machine(worker.name), "StorageInactive", thick+":vm-")
	w.Shows(tenant.entry(data), "StorageInactive", thick+":vm-")
	assert.False(t, w.vmOf(tenant, worker).Running)
	assert.Equal(t, "1", w.stamped(tenant, data.name).Config["protection"])

	w.Admin("PUT", "/storage/"+thick, "disable", "0")
	w.poll()
	w.tearDown()
}

func testStorageFailingDuringDestroy(t *testing.T, m moorage) {
	w := newWorld(t, m, layout{tenants: 1, imageStorage: ceph})
	tenant := w.tenants[0]
	worker, data := tenant.addWorker(thick), tenant.addVolume(thick, nil)
	w.converge()

	disable := func(value string) {
		_, err := w.Sim.Do("PUT", "/storage/"+thick, url.Values{"disable": {value}})
		assert.NoError(t, err)
	}
	requireReport := func(object condition.Object, remove func()) {
		vm := w.stamped(tenant, object.GetName())
		// The report lasts only until Moorage has seen that the VM is gone.
		shown := make(chan struct{})
		show := sync.OnceFunc(func() { close(shown) })
		defer show()
		defer w.front.set(&trap{percent: 100, suits: func(c call) bool { return c.Path == "/cluster/nextid" }, ways: []way{
			{"is held", func(answer http.ResponseWriter, c call) { <-shown; c.forward(answer) }},
		}})()
		defer w.front.set(&trap{suits: func(c call) bool { return c.Method == http.MethodDelete && c.Path == pathOf(vm) }, ways: []way{
			{"loses its storage", func(answer http.ResponseWriter, c call) {
				disable("1")
				defer disable("0")
				c.forward(answer)
			}},
		}})()
		remove()
		for _, drive := range vm.Config {
			if id := proxmox.DiskOf(drive); strings.HasPrefix(id, thick+":") {
				w.Shows(object, "DiskLeft", "is disabled", "pvesm free "+id, vm.Host)
				w.Admin("DELETE", "/nodes/"+vm.Host+"/storage/"+thick+"/content/"+id)
			}
		}
		show()
		w.AwaitGone(object)
	}
	requireReport(tenant.Machine(worker.name), func() { tenant.removeWorker(worker) })
	requireReport(tenant.entry(data), func() { tenant.removeDisk(data) })
	w.tearDown()
}

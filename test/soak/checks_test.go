package soak

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/stamp"
	"moorage.dev/moorage/test/lab"
)

// A check that cannot fail proves nothing, so each harm is done by hand here. hack/mutation.sh has Moorage do two.
func TestEachInvariantCanFail(t *testing.T) {
	w := newWorld(t, startMoorage(t), layout{tenants: 1, imageStorage: ceph})
	tenant := w.tenants[0]
	worker := tenant.addWorker(ceph)
	data := tenant.addVolume(files, worker)
	w.settle()
	v := w.converge()
	require.NoError(t, v.dataIntact())
	vm := v.vms[worker]

	for _, kept := range v.contents() {
		require.NoError(t, w.Sim.WriteVolume(kept.host, kept.id, 0, []byte("?")))
		require.ErrorContains(t, v.dataIntact(), "data lost: "+kept.name)
		require.NoError(t, w.Sim.WriteVolume(kept.host, kept.id, 0, []byte(*kept.data)))
	}
	require.Len(t, v.contents(), 2)

	data.size += sizeStep
	require.ErrorContains(t, w.look(w.cache).converged(), "bytes")
	data.size -= sizeStep
	data.on = nil
	require.ErrorContains(t, w.look(w.cache).converged(), "is to be on no worker")
	data.on = worker

	const spare = 500
	content := "/nodes/" + hosts[0] + "/storage/" + local + "/content"
	w.Admin("POST", content, "vmid", strconv.Itoa(spare), "filename", "vm-500-disk-0", "size", "4M")
	require.ErrorContains(t, w.look(w.cache).converged(), "leaked: "+local+":vm-500-disk-0")
	w.Admin("DELETE", content+"/"+local+":vm-500-disk-0")

	twin, _ := stamp.Find(vm.Config["description"], vm.VMID)
	twin.VMID = spare
	w.RunVM(hosts[0], spare, "description", twin.Description())
	require.ErrorContains(t, w.look(w.cache).converged(), "leaked: VM")
	require.ErrorContains(t, w.harm(), "duplicate")
	w.DestroyVM(hosts[0], spare)

	w.Admin("POST", lab.VMPath(hosts[0], lab.FirstVMID)+"/status/stop")
	require.ErrorContains(t, w.harm(), "foreign object touched")
	w.Admin("POST", lab.VMPath(hosts[0], lab.FirstVMID)+"/status/start")

	w.RunVM(hosts[0], spare, "scsi1", v.disks[data].ID)
	require.ErrorContains(t, w.harm(), "a disk in use was harmed")
}

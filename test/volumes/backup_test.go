package volumes

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"

	"moorage.dev/moorage/internal/sim"
)

func testBackup(t *testing.T, w *world) {
	c, node := w.a, w.a.nodes()[0]
	w.plane.patch("ProxmoxTenant", "a", "{spec: {backUpVolumes: true}}")
	c.claim("data", "1Gi", "storageClassName: local-lvm")
	c.pod("before", node, "data")
	volume, handle := c.bound("data")
	w.assertOn(c, volume, handle, node)
	w.write(t, handle, "Monday's orders")
	worker := w.vmOf(t, node)
	w.plane.await("ProxmoxVolume", handle, "{.status.backupVMID}", strconv.Itoa(worker.VMID))
	w.asAdmin(t, "POST", "/nodes/"+worker.Host+"/vzdump", url.Values{"pool": {worker.Pool}})
	w.clear(c)

	all := w.site.Snapshot().Volumes
	archive := all[slices.IndexFunc(all, func(v sim.Volume) bool { return strings.Contains(v.ID, fmt.Sprintf("vzdump-qemu-%d-", worker.VMID)) })]
	w.asAdmin(t, "POST", "/nodes/"+worker.Host+"/qemu", url.Values{"vmid": {"990"}, "archive": {archive.ID}, "pool": {worker.Pool}})
	w.sh.Run("moorage volumes restore 990 -n a --only default/data | kubectl --kubeconfig a-main.kubeconfig apply -f -")
	w.asAdmin(t, "DELETE", "/nodes/"+worker.Host+"/qemu/990", nil)
	volume, handle = c.bound("data")
	node = c.nodes()[1]
	c.pod("after", node, "data")
	w.assertOn(c, volume, handle, node)
	w.holds(t, handle, "Monday's orders")
	w.clear(c)
	w.plane.patch("ProxmoxTenant", "a", "{spec: {backUpVolumes: false}}")
}

package volumes

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

// testRetain moves a volume and a snapshot to another cluster of the tenant, which is then deleted.
func testRetain(t *testing.T, w *world) {
	c, done := w.a, w.leavesNothing(t)
	w.sh.Write("next.yaml", clusterManifest("a", "next", 1))
	w.sh.Run("moorage apply -f next.yaml")
	c.claim("data", "1Gi", "storageClassName: now")
	volume, handle := c.bound("data")
	content, snapshot := c.snapshot("monday", "data")
	c.patch("PersistentVolume", volume, `{spec: {persistentVolumeReclaimPolicy: Retain}}`)
	c.patch("VolumeSnapshotContent", content, `{spec: {deletionPolicy: Retain}}`)
	c.remove("VolumeSnapshot")
	c.remove(pvc)
	c.await("PersistentVolume", volume, "{.status.phase}", "Released")
	c.awaitGone("VolumeSnapshot", "monday")
	c.remove("PersistentVolume")
	c.remove("VolumeSnapshotContent")
	c.awaitGone("PersistentVolume", volume)
	c.awaitGone("VolumeSnapshotContent", content)

	t.Log("Released, they are still not another tenant's.")
	w.b.static("taken", handle, "Delete")
	w.b.staticSnapshot("taken", "snapshotHandle: "+snapshot)
	w.b.awaitPart("VolumeSnapshot", "taken", "{.status.error.message}", "has no snapshot")
	w.b.remove(pvc, "taken")
	w.b.remove("VolumeSnapshot", "taken")
	w.b.awaitGone("PersistentVolume", "taken")
	w.b.awaitGone("VolumeSnapshotContent", "taken")

	w.sh.Run("moorage apply -f next.yaml --wait --timeout 5m")
	next := w.cluster(t, "a", "next")
	next.static("data", handle, "Retain")
	next.staticSnapshot("monday", "snapshotHandle: "+snapshot)
	next.claim("restored", "1Gi", fromSnapshot("monday"))
	_, restored := next.bound("restored")
	next.pod("app", next.nodes()[0], "data", "restored")
	w.assertOn(next, "data", handle, next.nodes()[0])

	t.Log("The ledger has missed the policy, as when the broker is behind.")
	w.plane.await("ProxmoxVolume", handle, "{.spec.retain}", "true")
	w.plane.patch("ProxmoxVolume", handle, `{spec: {retain: false}}`)
	w.sh.Run("moorage delete -f next.yaml --timeout 5m")
	w.plane.awaitGone("ProxmoxVolume", restored)
	disk, users := w.disk(handle)
	assert.Equal(t, gib, disk.Size)
	assert.Empty(t, users)

	t.Log("A cluster that has attached the volume can delete it. A released snapshot is the operator's to delete.")
	c.static("data", handle, "Delete")
	c.pod("app", c.nodes()[0], "data")
	w.assertOn(c, "data", handle, c.nodes()[0])
	c.remove("Pod")
	w.plane.patch("ProxmoxSnapshot", snapshot, `{spec: {retain: false}}`)
	w.plane.remove("ProxmoxSnapshot")
	c.remove(pvc)
	done()
}

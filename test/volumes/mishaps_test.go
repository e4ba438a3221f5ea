package volumes

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/testkit"
)

// testStray removes an attachment's finalizer, as impatient people do, which leaves the disk in the VM.
func testStray(t *testing.T, w *world) {
	c, nodes, done := w.a, w.a.nodes(), w.leavesNothing(t)
	c.claim("data", "1Gi", "storageClassName: now")
	volume, handle := c.bound("data")
	const attachment = "spec: {attacher: csi.moorage.dev, nodeName: %s, source: {persistentVolumeName: %s}}"
	abandon := func(name string) {
		c.patch("VolumeAttachment", name, `{metadata: {finalizers: null}}`)
		c.remove("VolumeAttachment", name)
	}
	c.create("VolumeAttachment", "first", attachment, nodes[0], volume)
	w.assertOn(c, volume, handle, nodes[0])
	c.create("VolumeAttachment", "second", attachment, nodes[1], volume)
	c.awaitPart("VolumeAttachment", "second", "{.status.attachError.message}", "see VolumeAttachment first")
	c.patchStatus("Node", nodes[0], `{status: {volumesInUse: ["kubernetes.io/csi/csi.moorage.dev^`+handle+`"]}}`)
	abandon("first")
	c.awaitPart("VolumeAttachment", "second", "{.status.attachError.message}", nodes[0]+" still uses it")
	c.patchStatus("Node", nodes[0], `{status: {volumesInUse: null}}`)
	w.assertOn(c, volume, handle, nodes[1])
	abandon("second")

	t.Log("A snapshot that two contents name goes with the second.")
	c.claim("forced", "1Gi", "storageClassName: now")
	forced, leaked := c.bound("forced")
	content, snapshot := c.snapshot("original", "forced")
	c.staticSnapshot("twin", "snapshotHandle: "+snapshot)
	c.await("VolumeSnapshot", "twin", "{.status.readyToUse}", "true")
	c.remove("VolumeSnapshot", "original")
	c.awaitGone("VolumeSnapshotContent", content)
	disk, _ := w.disk(snapshot)
	assert.Equal(t, gib, disk.Size)
	assert.NotContains(t, w.sh.Run("moorage volumes -n a"), "orphan")
	c.remove("VolumeSnapshot")

	t.Log("A PersistentVolume that is forced away leaves a disk for the operator to remove.")
	c.remove("PersistentVolume", forced)
	c.patch("PersistentVolume", forced, `{metadata: {finalizers: null}}`)
	c.awaitGone("PersistentVolume", forced)
	assert.Contains(t, w.sh.Run("moorage volumes -n a"), leaked+": nothing in cluster kubernetes-main names it")
	w.sh.Run("moorage volumes remove -n a " + leaked)
	c.remove(pvc)
	done()
}

// testDeath kills Moorage while Proxmox is making three disks, and deletes two of the objects before it is back.
func testDeath(t *testing.T, w *world) {
	c, done := w.a, w.leavesNothing(t)
	c.claim("source", "1Gi", "storageClassName: now")
	c.bound("source")
	held := make(chan struct{})
	restore := w.site.Inject(sim.Fault{Method: "POST", Path: "/(qemu|clone)$", HoldTask: held})
	w.site.ResetCalls()
	c.claim("kept", "1Gi", "storageClassName: now")
	c.claim("dropped", "1Gi", "storageClassName: now")
	c.create("VolumeSnapshot", "dropped", "spec: {source: {persistentVolumeClaimName: source}}")
	w.plane.await("ProxmoxVolume", "", "{range .items[*]}x{end}", "xxx")
	w.plane.await("ProxmoxSnapshot", "", "{range .items[*]}x{end}", "x")
	testkit.Eventually(t, func() error {
		if writes := w.site.Writes(); len(writes) < 2 {
			return fmt.Errorf("only %v so far", writes)
		}
		return nil
	})
	require.Error(t, w.up.Signal(syscall.SIGKILL))
	close(held)
	restore()
	c.remove(pvc, "dropped")
	c.remove("VolumeSnapshot", "dropped")

	w.up = w.sh.Start("moorage up").Says("Moorage is running")
	c.bound("kept")
	c.awaitGone(pvc, "dropped")
	c.awaitGone("VolumeSnapshot", "dropped")
	c.await(pvc, "source", "{.metadata.finalizers[*]}", "kubernetes.io/pvc-protection")
	c.remove(pvc)
	done()
}

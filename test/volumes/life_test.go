package volumes

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

const (
	gib = int64(1 << 30)
	pvc = "PersistentVolumeClaim"
)

func testLife(t *testing.T, w *world) {
	c, nodes, done := w.a, w.a.nodes(), w.leavesNothing(t)
	t.Log("A claim waits for its pod, and its host-local disk follows the pod to another host.")
	c.claim("local", "1Gi", "storageClassName: local-lvm")
	c.claim("data", "1Gi", "storageClassName: shared")
	c.pod("first", nodes[0], "local", "data")
	local, localHandle := c.bound("local")
	volume, handle := c.bound("data")
	from := w.assertOn(c, local, localHandle, nodes[0])
	assert.Equal(t, "local-lvm", from.Storage)
	assert.Equal(t, gib, w.assertOn(c, volume, handle, nodes[0]).Size)
	c.awaitPart("Node", nodes[0], "{.status.volumesInUse}", handle)
	c.remove("Pod", "first")
	c.pod("second", nodes[1], "local", "data")
	assert.NotEqual(t, from.Host, w.assertOn(c, local, localHandle, nodes[1]).Host)
	w.assertOn(c, volume, handle, nodes[1])

	t.Log("The disk grows, and the rest is left to the kubelet.")
	c.patch(pvc, "data", `{spec: {resources: {requests: {storage: 2Gi}}}}`)
	c.await(pvc, "data", "{.status.allocatedResourceStatuses.storage} {.status.conditions[*].type}", "NodeResizePending FileSystemResizePending")
	assert.Equal(t, "2Gi", c.get("PersistentVolume", volume, "{.spec.capacity.storage}"))
	assert.Equal(t, 2*gib, w.assertOn(c, volume, handle, nodes[1]).Size)

	t.Log("This storage cannot copy an attached disk. The copies wait, and keep their source although it is deleted.")
	c.create("VolumeSnapshot", "monday", "spec: {source: {persistentVolumeClaimName: data}}")
	c.claim("clone", "2Gi", fromClaim("data"))
	c.claim("restored", "3Gi", fromSnapshot("monday"))
	c.awaitPart("VolumeSnapshot", "monday", "{.status.error.message}", "attached")
	c.says("clone", "attached")
	c.says("restored", "VolumeSnapshot monday is not ready yet")
	c.remove(pvc, "data", "local")
	c.remove("Pod", "second")
	c.await("VolumeSnapshot", "monday", "{.status.readyToUse} {.status.restoreSize} {.spec.volumeSnapshotClassName}{.status.error}", "true 2Gi moorage")
	for claim, size := range map[string]int64{"clone": 2 * gib, "restored": 3 * gib} {
		_, copied := c.bound(claim)
		disk, _ := w.disk(copied)
		assert.Equal(t, size, disk.Size, claim)
		c.await(pvc, claim, "{.metadata.finalizers[*]}", "kubernetes.io/pvc-protection")
	}
	c.awaitGone("PersistentVolume", volume)
	gone, _ := w.disk(handle)
	assert.Zero(t, gone)

	t.Log("A snapshot keeps its volume mode.")
	c.claim("as-block", "2Gi", "volumeMode: Block, "+fromSnapshot("monday"))
	c.says("as-block", "allow-volume-mode-change")
	c.patch("VolumeSnapshotContent", c.get("VolumeSnapshot", "monday", "{.status.boundVolumeSnapshotContentName}"),
		`{metadata: {annotations: {snapshot.storage.kubernetes.io/allow-volume-mode-change: "true"}}}`)
	block, _ := c.bound("as-block")
	assert.Equal(t, "Block", c.get("PersistentVolume", block, "{.spec.volumeMode}"))

	c.remove("VolumeSnapshot")
	c.remove(pvc)
	done()
}

func testRefusals(t *testing.T, w *world) {
	c, done := w.a, w.leavesNothing(t)
	c.create(pvc, "many", "spec: {accessModes: [ReadWriteMany], storageClassName: now, resources: {requests: {storage: 1Gi}}}")
	c.says("many", "ReadWriteMany")
	c.claim("picky", "1Gi", "storageClassName: now, selector: {matchLabels: {a: b}}")
	c.says("picky", "remove the selector")
	c.claim("orphan", "1Gi", fromSnapshot("none"))
	c.says("orphan", "VolumeSnapshot none does not exist")
	c.create("VolumeSnapshot", "early", "spec: {source: {persistentVolumeClaimName: picky}}")
	c.awaitPart("VolumeSnapshot", "early", "{.status.error.message}", "picky is not bound yet")
	c.create("StorageClass", "misspelt", `{provisioner: csi.moorage.dev, parameters: {storage: shard}}`)
	c.claim("misspelt", "1Gi", "storageClassName: misspelt")
	c.says("misspelt", "shard")

	t.Log("A growth that is refused shows on the claim, and can be taken back.")
	c.claim("small", "1Gi", "storageClassName: now")
	volume, _ := c.bound("small")
	c.patch(pvc, "small", `{spec: {resources: {requests: {storage: 1Ei}}}}`)
	c.await(pvc, "small", "{.status.conditions[*].type}", "ControllerResizeError")
	c.patch(pvc, "small", `{spec: {resources: {requests: {storage: 2Gi}}}}`)
	c.await("PersistentVolume", volume, "{.spec.capacity.storage}", "2Gi")

	c.remove("StorageClass", "misspelt")
	c.remove("VolumeSnapshot")
	c.remove(pvc)
	done()
}

func testMany(t *testing.T, w *world) {
	const count = 200
	done := w.leavesNothing(t)
	start := time.Now()
	for i := range count {
		w.a.claim(fmt.Sprintf("many-%d", i), "1Gi", "storageClassName: now")
	}
	w.b.claim("meanwhile", "1Gi", "storageClassName: now")
	other, _ := w.b.bound("meanwhile")
	w.a.await(pvc, "", "{.items[*].status.phase}", strings.Join(slices.Repeat([]string{"Bound"}, count), " "))
	t.Logf("%d claims were bound in %s", count, time.Since(start).Round(time.Second))
	w.b.remove(pvc, "meanwhile")
	w.b.awaitGone("PersistentVolume", other)
	w.a.remove(pvc)
	done()
}

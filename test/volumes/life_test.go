package volumes

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/testkit"
)

const (
	gib = int64(1 << 30)
	pvc = "PersistentVolumeClaim"
)

// assertOn checks that Proxmox has a disk in a Node's VM alone, with the WWN that the node plugin is told.
func (w *world) assertOn(c api, volume, handle, node string) sim.Volume {
	c.Helper()
	wwn := c.attached(volume, node)
	disk, users := w.disk(handle)
	require.Len(c, users, 1)
	assert.Contains(c, users[0].Config["smbios1"], c.get("Node", node, "{.status.nodeInfo.systemUUID}"))
	assert.Contains(c, drive(users[0], disk), "wwn="+wwn)
	assert.Contains(c, []string{"", users[0].Host}, disk.Host)
	return disk
}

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

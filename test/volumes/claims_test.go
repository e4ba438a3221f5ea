package volumes

import (
	"fmt"
	"strings"
)

func (c api) claim(name, size, more string) {
	c.Helper()
	c.create("PersistentVolumeClaim", name, "spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: %s}}, %s}", size, more)
}

// bound waits for a claim's PersistentVolume, and returns its name and its handle.
func (c api) bound(claim string) (volume, handle string) {
	c.Helper()
	c.await("PersistentVolumeClaim", claim, "{.status.phase}", "Bound")
	volume = c.get("PersistentVolumeClaim", claim, "{.spec.volumeName}")
	return volume, c.get("PersistentVolume", volume, "{.spec.csi.volumeHandle}")
}

func (c api) nodes() []string { return strings.Fields(c.get("Node", "", "{.items[*].metadata.name}")) }

// pod makes one that the scheduler puts on a node, and that no guest ever runs.
func (c api) pod(name, node string, claims ...string) {
	c.Helper()
	var volumes, mounts string
	for _, claim := range claims {
		volumes += fmt.Sprintf("{name: %s, persistentVolumeClaim: {claimName: %[1]s}},", claim)
		mounts += fmt.Sprintf("{name: %s, mountPath: /%[1]s},", claim)
	}
	c.create("Pod", name, "spec: {nodeSelector: {kubernetes.io/hostname: %s}, volumes: [%s], containers: [{name: app, image: app.invalid/app, volumeMounts: [%s]}]}",
		node, volumes, mounts)
	c.await("Pod", name, "{.spec.nodeName}", node)
}

// attached waits until a volume is attached to a node and to no other, and returns its WWN.
func (c api) attached(volume, node string) string {
	c.Helper()
	own := fmt.Sprintf(`{.items[?(@.spec.source.persistentVolumeName==%q)]`, volume)
	c.await("VolumeAttachment", "", own+".spec.nodeName} "+own+".status.attached}"+own+".status.attachError.message}", node+" true")
	return c.get("VolumeAttachment", "", own+".status.attachmentMetadata.wwn}")
}

// static writes a PersistentVolume by hand, and binds a claim of the same name to it.
func (c api) static(name, handle, policy string) {
	c.Helper()
	c.create("PersistentVolume", name, `{metadata: {annotations: {pv.kubernetes.io/provisioned-by: csi.moorage.dev}}, spec: {capacity: {storage: 1Gi},
		accessModes: [ReadWriteOnce], storageClassName: now, persistentVolumeReclaimPolicy: %s, csi: {driver: csi.moorage.dev, volumeHandle: %q}}}`, policy, handle)
	c.claim(name, "1Gi", "storageClassName: now, volumeName: "+name)
	c.bound(name)
}

// staticSnapshot writes a VolumeSnapshotContent by hand, and a VolumeSnapshot of the same name for it.
func (c api) staticSnapshot(name, source string) {
	c.Helper()
	c.create("VolumeSnapshotContent", name,
		"spec: {driver: csi.moorage.dev, deletionPolicy: Delete, source: {%s}, volumeSnapshotRef: {namespace: default, name: %s}}", source, name)
	c.create("VolumeSnapshot", name, "spec: {source: {volumeSnapshotContentName: %s}}", name)
}

// snapshot takes one of a detached claim, and returns its content's name and its handle.
func (c api) snapshot(name, claim string) (content, handle string) {
	c.Helper()
	c.create("VolumeSnapshot", name, "spec: {source: {persistentVolumeClaimName: %s}}", claim)
	c.await("VolumeSnapshot", name, "{.status.readyToUse}{.status.error.message}", "true")
	content = c.get("VolumeSnapshot", name, "{.status.boundVolumeSnapshotContentName}")
	return content, c.get("VolumeSnapshotContent", content, "{.status.snapshotHandle}")
}

func fromSnapshot(name string) string {
	return "storageClassName: now, dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: " + name + "}"
}

func fromClaim(name string) string {
	return "storageClassName: now, dataSource: {kind: PersistentVolumeClaim, name: " + name + "}"
}

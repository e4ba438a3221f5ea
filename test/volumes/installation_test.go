package volumes

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	volumesReady = `{.status.conditions[?(@.type=="VolumesReady")]['status','message']}`
	classes      = `{range .items[*]}{.metadata.name}={.parameters.storage},{.metadata.annotations.storageclass\.kubernetes\.io/is-default-class} {end}`
	plugin       = "moorage-csi-node"
)

func testInstallation(t *testing.T, w *world) {
	system := w.a.in("kube-system")
	w.plane.await("Kubernetes", "main", volumesReady, "True ")
	w.a.await("StorageClass", "", classes, "local-lvm=local-lvm,false now=shared, shared=shared,true ")
	w.a.await("CSINode", "", "{.items[*].spec.drivers[*].name}", "csi.moorage.dev csi.moorage.dev")
	assert.Contains(t, system.get("DaemonSet", plugin, "{.spec.template.spec.containers[0].image}"), "/moorage@sha256:")
	assert.Equal(t, "kubelet dev sys kubelet dev sys", system.get("Pod", "", `{.items[?(@.spec.serviceAccountName=="`+plugin+`")].spec.volumes[*].name}`), "no token")

	t.Log("What is deleted comes back, and a class of the cluster's own is left alone.")
	w.a.remove("CSIDriver", "csi.moorage.dev")
	w.a.await("CSIDriver", "csi.moorage.dev", "{.spec.attachRequired}", "true")
	w.a.create("StorageClass", "own", `{metadata: {annotations: {storageclass.kubernetes.io/is-default-class: "true"}}, provisioner: example.com/own}`)
	w.plane.patch("Kubernetes", "main", `{spec: {proxmox: {csi: {storageClasses: [
		{name: shared, storage: local-lvm, fstype: xfs, ssd: true, reclaimPolicy: Retain}, {name: own, storage: shared}, {name: other, storage: local}]}}}}`)
	w.a.await("StorageClass", "", classes, "now=shared, own=,true shared=local-lvm,false ")
	assert.Equal(t, "xfs true Retain", w.a.get("StorageClass", "shared", `{.parameters.csi\.storage\.k8s\.io/fstype} {.parameters.ssd} {.reclaimPolicy}`))
	w.plane.awaitPart("Kubernetes", "main", volumesReady, "class other names the storage local,")
	w.plane.awaitPart("Kubernetes", "main", volumesReady, "StorageClass own that Moorage did not make")
	w.plane.await("Kubernetes", "main", `{.status.conditions[?(@.type=="Ready")].status}`, "True")

	w.a.remove("StorageClass", "own")
	w.plane.patch("Kubernetes", "main", `{spec: {storageClass: local-lvm, proxmox: {csi: null}}}`)
	w.a.await("StorageClass", "", classes, "local-lvm=local-lvm,true now=shared, shared=shared,false ")
	w.plane.await("Kubernetes", "main", volumesReady, "True ")
}

func testOff(t *testing.T, w *world) {
	done := w.leavesNothing(t)
	w.a.claim("last", "1Gi", "storageClassName: now")
	w.a.bound("last")
	w.plane.patch("Kubernetes", "main", `{spec: {proxmox: {csi: {enabled: false}}}}`)
	w.a.await("StorageClass", "", "{.items[*].metadata.name}", "now")
	w.a.claim("late", "1Gi", "storageClassName: now")
	w.a.says("late", "volumes are turned off")
	assert.Equal(t, plugin, w.a.in("kube-system").get("DaemonSet", plugin, "{.metadata.name}"), "it stays for the volume that exists")
	w.a.remove("PersistentVolumeClaim")
	done()
	w.a.in("kube-system").awaitGone("DaemonSet", plugin)
}

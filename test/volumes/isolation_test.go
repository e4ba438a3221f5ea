package volumes

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/test/lab"
)

const operatorUUID = "0a0b0c0d-1111-4222-8333-444455556666"

// testIsolation gives tenant a's administrator every name that b's and the operator's disks and VMs have.
func testIsolation(t *testing.T, w *world) {
	a, b := w.a, w.b
	b.claim("attached", "1Gi", "storageClassName: now")
	b.claim("resting", "1Gi", "storageClassName: now")
	b.pod("app", b.nodes()[0], "attached")
	attachedVolume, attached := b.bound("attached")
	attachedDisk := w.assertOn(b, attachedVolume, attached, b.nodes()[0])
	restingVolume, resting := b.bound("resting")
	restingDisk, _ := w.disk(resting)
	_, snapshot := b.snapshot("monday", "resting")
	workerOfB := b.get("Node", b.nodes()[0], "{.status.nodeInfo.systemUUID}")
	const specs = "{.items[*].spec}{.items[*].metadata.deletionTimestamp}"
	ledger := func() string {
		return w.plane.in("b").get("ProxmoxVolume", "", specs) + w.plane.in("b").get("ProxmoxSnapshot", "", specs)
	}
	before, ledgerBefore, done := w.site.Snapshot(), ledger(), w.leavesNothing(t)
	w.site.ResetCalls()

	node := a.nodes()[0]
	refused := func(kind, name, path string) {
		t.Helper()
		a.until(kind, name, path, "a refusal", func(got, _ string) bool { return got != "" })
	}
	attach := func(name, volume, node string) {
		t.Helper()
		a.create("VolumeAttachment", name, "spec: {attacher: csi.moorage.dev, nodeName: %s, source: {persistentVolumeName: %s}}", node, volume)
		a.awaitPart("VolumeAttachment", name, "{.metadata.finalizers}", "external-attacher")
		refused("VolumeAttachment", name, "{.status.attachError.message}")
		assert.Equal(t, "false", a.get("VolumeAttachment", name, "{.status.attached}"))
	}
	operatorDisk, _, _ := strings.Cut(before.Guests[operatorVM].Config["scsi0"], ",")
	for i, handle := range []string{attached, resting, snapshot, "b/" + resting, "../b/" + resting, restingVolume, attachedDisk.ID, restingDisk.ID, operatorDisk} {
		name := fmt.Sprintf("theirs-%d", i)
		a.static(name, handle, "Delete")
		attach(name, name, node)
		a.patch(pvc, name, `{spec: {resources: {requests: {storage: 2Gi}}}}`)
		a.await(pvc, name, "{.status.allocatedResourceStatuses.storage}", "ControllerResizeInfeasible")
		a.create("VolumeSnapshot", name, "spec: {source: {persistentVolumeClaimName: %s}}", name)
		a.claim(name+"-clone", "2Gi", fromClaim(name))
		a.staticSnapshot(name+"-static", fmt.Sprintf("snapshotHandle: %q", handle))
		a.await("VolumeSnapshot", name, "{.status.readyToUse}", "false")
		refused("VolumeSnapshot", name, "{.status.error.message}")
		a.awaitPart("VolumeSnapshot", name+"-static", "{.status.error.message}", "has no snapshot")
		a.awaitPart("Event", "", fmt.Sprintf(`{.items[?(@.involvedObject.name=="%s-clone")].reason}`, name), "ProvisioningFailed")
		a.awaitPart(pvc, name+"-clone", "{.metadata.finalizers}", "provisioning")
	}

	t.Log("Status is no proof either: a snapshot that calls itself ready, and an attachment that calls itself attached.")
	a.staticSnapshot("forged", "snapshotHandle: none")
	a.awaitPart("VolumeSnapshot", "forged", "{.status.error.message}", "has no snapshot")
	a.patchStatus("VolumeSnapshotContent", "forged", fmt.Sprintf("{status: {readyToUse: true, restoreSize: 1, snapshotHandle: %s}}", snapshot))
	a.claim("forged", "1Gi", fromSnapshot("forged"))
	a.says("forged", snapshot)
	a.create("VolumeAttachment", "forged", `{metadata: {finalizers: [external-attacher/csi-moorage-dev],
		annotations: {csi.alpha.kubernetes.io/node-id: %s, csi.moorage.dev/volume-handle: %s}},
		spec: {attacher: csi.moorage.dev, nodeName: none, source: {persistentVolumeName: none}}}`, workerOfB, attached)

	t.Log("Nodes that claim to be their VMs get no disk, and classes reach no other storage.")
	a.claim("own", "1Gi", "storageClassName: now")
	own, _ := a.bound("own")
	for name, id := range map[string]string{"of-b": workerOfB, "of-the-operator": operatorUUID} {
		a.create("Node", name, "{spec: {providerID: 'proxmox://%s'}, status: {nodeInfo: {systemUUID: %[1]s}}}", id)
		a.create("CSINode", name, "spec: {drivers: [{name: csi.moorage.dev, nodeID: %s}]}", id)
		attach(name, own, name)
	}
	for name, c := range map[string][2]string{
		"ungranted": {"storage: local", "local"}, "seeds": {"storage: moorage-seed-b", "moorage-seed-b"},
		"import": {fmt.Sprintf("storage: 'shared:0,import-from=%s'", restingDisk.ID), "import-from"},
		"option": {fmt.Sprintf("cache: 'none,file=%s'", operatorDisk), "cache"},
	} {
		a.create("StorageClass", name, "{provisioner: csi.moorage.dev, parameters: {%s}}", c[0])
		a.claim(name, "1Gi", "storageClassName: "+name)
		a.says(name, c[1])
		assert.Equal(t, "Pending", a.get(pvc, name, "{.status.phase}"))
		a.remove("StorageClass", name)
	}
	assert.Equal(t, 10, strings.Count(a.get(pvc, "", "{.items[*].status.phase}"), "Bound"), "only its own and the nine written by hand")
	assert.Equal(t, "forged", a.get("VolumeSnapshot", "", "{.items[?(@.status.readyToUse==true)].metadata.name}"))

	t.Log("Deleting all that, with the policy Delete, deletes nothing of theirs.")
	a.remove("VolumeAttachment")
	a.remove("VolumeSnapshot")
	a.remove(pvc)
	a.remove("Node", "of-b", "of-the-operator")
	done()
	after := w.site.Snapshot()
	assert.Equal(t, before.Guests, after.Guests)
	assert.Equal(t, ledgerBefore, ledger())
	for _, call := range w.site.Calls() {
		if guest, existed := before.Guests[lab.Target(call)]; existed && guest.Pool != "moorage-a" {
			assert.NotContains(t, call.TokenID, "tenant-a@", "%s %s", call.Method, call.Path)
			assert.Equal(t, "GET", call.Method, call.Path)
		}
		for _, disk := range []string{attachedDisk.ID, restingDisk.ID, operatorDisk} {
			assert.NotContains(t, fmt.Sprint(call.Path, call.Params), disk)
		}
	}
}

// testNoTokens reads every object of both clusters, with the events that the other steps have left.
func testNoTokens(t *testing.T, w *world) {
	var secrets corev1.SecretList
	require.NoError(t, w.plane.client.List(t.Context(), &secrets, client.InNamespace(v1alpha1.SystemNamespace)))
	_, admin := w.site.AdminToken()
	tokens := []string{admin}
	for _, secret := range secrets.Items {
		if token := secret.Data[v1alpha1.TokenSecretKey]; token != nil {
			tokens = append(tokens, string(token))
		}
	}
	require.Len(t, tokens, 5, "the administrator's, the site's two and the tenants'")

	for _, c := range []api{w.a, w.b} {
		groups, err := discovery.NewDiscoveryClientForConfigOrDie(c.config).ServerPreferredResources()
		require.NoError(t, err)
		var all strings.Builder
		for _, group := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "watch"}}, groups) {
			for _, resource := range group.APIResources {
				list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": group.GroupVersion, "kind": resource.Kind}}
				require.NoError(t, c.client.List(t.Context(), list))
				for _, item := range list.Items {
					fmt.Fprintln(&all, item.Object)
					data, _, _ := unstructured.NestedStringMap(item.Object, "data")
					for _, value := range data {
						decoded, _ := base64.StdEncoding.DecodeString(value)
						all.Write(decoded)
					}
				}
			}
		}
		require.True(t, strings.Contains(all.String(), plugin), "the scan reaches what the broker installed")
		for i, token := range tokens {
			assert.False(t, strings.Contains(all.String(), token), "a cluster holds token %d", i)
		}
	}
}

package arrivals

import (
	"fmt"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/adopt"
	"moorage.dev/moorage/internal/csi"
	"moorage.dev/moorage/internal/volume"
)

// oldVolume is one of proxmox-csi's. Its disk starts with its claim's name.
type oldVolume struct {
	claim, name, disk, policy string
	claimUID                  types.UID
}

func (v oldVolume) handle(w *world) string {
	return csi.VolumeHandle(client.ObjectKeyFromObject(w.cluster), v.name)
}

const oldPersistentVolume = `apiVersion: v1
kind: PersistentVolume
metadata:
  name: %s
  annotations: {pv.kubernetes.io/provisioned-by: csi.proxmox.sinextra.dev}
  finalizers: [external-provisioner.volume.kubernetes.io/finalizer]
spec:
  storageClassName: old
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  persistentVolumeReclaimPolicy: %s
  csi: {driver: csi.proxmox.sinextra.dev, volumeHandle: %q, fsType: xfs, volumeAttributes: {ssd: "1", diskIOPS: "2000"}%s}
  claimRef: %s
`

// oldVolumes makes a host-local and a shared volume. The last worker also has two disks that nobody adopts, one of
// which "move disk" has made its own.
func (w *world) oldVolumes() []oldVolume {
	t, host := w.T, w.vms[1].host
	allocate := func(storage, file, text string) string {
		w.Admin("POST", "/nodes/"+host+"/storage/"+storage+"/content", "vmid", "9999", "filename", file, "size", "1G")
		if storage == "shared" {
			file = "9999/" + file
		}
		require.NoError(t, w.Sim.WriteVolume(host, storage+":"+file, 0, []byte(text)))
		return storage + ":" + file
	}
	w.Admin("POST", w.vms[2].path()+"/config", "scsi2", allocate("shared", "vm-9999-left.raw", "left")+",wwn=0x5056432d49443032", "scsi3", "shared:1,wwn=0x5056432d49443033")

	volumes := []oldVolume{{claim: "database", policy: "Delete"}, {claim: "uploads", policy: "Retain"}}
	for i := range volumes {
		v := &volumes[i]
		v.claimUID = create(t, w.workload, "default", "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s}, spec: {storageClassName: old, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}", v.claim)[0].GetUID()
		v.name = "pvc-" + string(v.claimUID)
		zone := ""
		if i == 0 {
			v.disk, zone = allocate("local-lvm", "vm-9999-"+v.name, v.claim), host
		} else {
			v.disk = allocate("shared", "vm-9999-"+v.name+".raw", v.claim)
		}
		create(t, w.workload, "", oldPersistentVolume, v.name, v.policy, "dc1/"+zone+"/"+strings.Replace(v.disk, ":", "/", 1), "",
			fmt.Sprintf("{namespace: default, name: %s, uid: %s}", v.claim, v.claimUID))
		w.awaitBound(*v)
	}
	return volumes
}

func (w *world) awaitBound(v oldVolume) *corev1.PersistentVolume {
	pv := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: v.name}}
	await(w.T, w.workload, pv, func(pv *corev1.PersistentVolume) bool { return pv.Status.Phase == corev1.VolumeBound })
	await(w.T, w.workload, &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: v.claim}}, func(c *corev1.PersistentVolumeClaim) bool {
		return c.Status.Phase == corev1.ClaimBound && c.UID == v.claimUID && c.Spec.VolumeName == v.name
	})
	return pv
}

func (w *world) planVolumes(names ...string) (*adopt.Plan, error) {
	return adopt.Volumes(w.T.Context(), w.management, client.ObjectKeyFromObject(w.cluster), w.admin, names)
}

func (w *world) refusesVolumesInUse(volumes []oldVolume) {
	t, vm, v := w.T, w.vms[1], volumes[0]
	w.Sim.ResetCalls()
	refuses := func(words string, undo func(), names ...string) {
		t.Helper()
		_, err := w.planVolumes(names...)
		assert.ErrorContains(t, err, words)
		undo()
	}
	remove := func(object client.Object) func() {
		return func() {
			require.NoError(t, w.workload.Delete(t.Context(), object))
			require.NoError(t, client.IgnoreNotFound(w.workload.Patch(t.Context(), object, mergePatch(t, "{metadata: {finalizers: null}}"))))
		}
	}
	written := func(handle, more string) func() {
		return remove(create(t, w.workload, "", oldPersistentVolume, "written", "Retain", handle, more, "null")[0])
	}
	refuses("pod default/app uses it", w.pod("app", "app", "", v.claim))
	refuses("controller runs in pod default/csi", w.pod("csi", "proxmox-csi-controller:v0.19.1", ""))
	refuses("still attached to Node gone", remove(create(t, w.workload, "",
		"{apiVersion: storage.k8s.io/v1, kind: VolumeAttachment, metadata: {name: old, finalizers: [test.moorage.dev/hold]}, spec: {attacher: csi.proxmox.sinextra.dev, nodeName: gone, source: {persistentVolumeName: %s}}}", v.name)[0]))
	w.Admin("PUT", vm.path()+"/config", "scsi1", v.disk+",wwn=0x5056432d49443031")
	refuses("VM 102 has its disk as scsi1", func() { w.Admin("PUT", vm.path()+"/config", "delete", "scsi1") })
	refuses("has none of proxmox-csi's by this name", func() {}, "pvc-typo")
	refuses("only this cluster says", written("dc1//shared/9999/vm-9999-left.raw", ""))
	refuses("VM 150 has its disk as scsi0", written("dc1/pve1/local-lvm/vm-150-disk-0", ""), "written")
	refuses("no LUKS", written("dc1//shared/9999/vm-9999-x.raw", ", nodeStageSecretRef: {namespace: default, name: key}"), "written")
	refuses("has no disk", written("dc1//shared/9999/vm-9999-x.raw", ""), "written")
	refuses("it is in region dc2", written("dc2//shared/9999/vm-9999-x.raw", ""), "written")
	refuses("does not name a VM disk", written("dc1//shared/iso/x.iso", ""), "written")

	out, _ := moorage(t, 0, "", "adopt volumes shop --dry-run -n "+w.Name)
	assert.Contains(t, out, "would rename "+v.disk)
	assert.Empty(t, w.Writes())
}

func (w *world) adoptVolumes(volumes []oldVolume) {
	t, first := w.T, func() (*adopt.Plan, error) { return w.planVolumes(volumes[0].name) }
	w.oneByOne(func(next string) bool { return strings.HasPrefix(next, "rename") }, first)
	plan, err := first()
	require.NoError(t, err)
	stop := w.pod("late", "app", "", volumes[0].claim)
	require.ErrorContains(t, plan.Steps[0].Take(t.Context()), "pod default/late uses it")
	stop()
	w.oneByOne(func(string) bool { return false }, first)
	moorage(t, 0, "", "adopt volumes shop -n "+w.Name)
	_, errOut := moorage(t, 0, "", "adopt volumes shop -n "+w.Name)
	assert.Contains(t, errOut, "Nothing is left")

	reader := w.vms[2]
	stop = w.pod("reader", "app", reader.name, volumes[0].claim, volumes[1].claim)
	var entries []*v1alpha1.ProxmoxVolume
	for _, v := range volumes {
		pv := w.awaitBound(v)
		assert.EqualValues(t, v.policy, pv.Spec.PersistentVolumeReclaimPolicy)
		assert.Equal(t, &corev1.CSIPersistentVolumeSource{Driver: csi.DriverName, VolumeHandle: v.handle(w), FSType: "xfs"}, pv.Spec.CSI)
		entry := &v1alpha1.ProxmoxVolume{ObjectMeta: metav1.ObjectMeta{Namespace: w.Name, Name: v.handle(w)}}
		await(t, w.management, entry, func(e *v1alpha1.ProxmoxVolume) bool {
			return e.Spec.Node == reader.uuid && volume.AttachedAsAsked(e) && e.Spec.Retain == (v.policy == "Retain")
		})
		w.DiskHolds(entry.Spec.Holder, v.claim)
		assert.Regexp(t, entry.Spec.Holder.Disk+`,\S*iops_rd=2000\S*wwn=`+volume.WWN(entry), fmt.Sprint(w.Sim.Snapshot().Guests[reader.vmid].Config))
		entries = append(entries, entry)
	}
	assert.Equal(t, reader.host, entries[0].Spec.Holder.Host, "the local disk followed its pod")
	out, _ := moorage(t, 0, "", "volumes -n "+w.Name)
	assert.NotContains(t, out, "orphan")
	stop()
	for _, entry := range entries {
		await(t, w.management, entry, func(e *v1alpha1.ProxmoxVolume) bool { return e.Spec.Attachment == nil })
	}
}

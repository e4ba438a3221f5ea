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
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/volume"
	"moorage.dev/moorage/test/lab"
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
	w.Admin("POST", w.vms[2].path()+"/config", "scsi2", w.oldDisk("shared", "vm-9999-left", "left")+",wwn=0x5056432d49443032", "scsi3", "shared:1,wwn=0x5056432d49443033")
	return []oldVolume{w.oldVolume("database", "Delete", "local-lvm"), w.oldVolume("uploads", "Retain", "shared")}
}

func (w *world) oldDisk(storage, file, text string) string {
	host, folder := w.vms[1].host, ""
	if storage == "shared" {
		folder, file = "9999/", file+".raw"
	}
	w.Admin("POST", "/nodes/"+host+"/storage/"+storage+"/content", "vmid", "9999", "filename", file, "size", "1G")
	disk := storage + ":" + folder + file
	require.NoError(w.T, w.Sim.WriteVolume(host, disk, 0, []byte(text)))
	return disk
}

func (w *world) oldVolume(claim, policy, storage string) oldVolume {
	v, zone := oldVolume{claim: claim, policy: policy}, w.vms[1].host
	if storage == "shared" {
		zone = ""
	}
	v.claimUID = create(w.T, w.workload, "default", "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s}, spec: {storageClassName: old, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}", claim)[0].GetUID()
	v.name = "pvc-" + string(v.claimUID)
	v.disk = w.oldDisk(storage, "vm-9999-"+v.name, claim)
	create(w.T, w.workload, "", oldPersistentVolume, v.name, policy, "dc1/"+zone+"/"+strings.Replace(v.disk, ":", "/", 1), "",
		fmt.Sprintf("{namespace: default, name: %s, uid: %s}", claim, v.claimUID))
	w.awaitBound(v)
	return v
}

func (w *world) entry(v oldVolume) *v1alpha1.ProxmoxVolume {
	entry := &v1alpha1.ProxmoxVolume{ObjectMeta: w.Named(v.handle(w))}
	require.NoError(w.T, w.Read(entry))
	return entry
}

func (w *world) awaitBound(v oldVolume) *corev1.PersistentVolume {
	pv := &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: v.name}}
	await(w.T, w.workload, pv, func(pv *corev1.PersistentVolume) bool { return pv.Status.Phase == corev1.VolumeBound })
	await(w.T, w.workload, &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: v.claim}}, func(c *corev1.PersistentVolumeClaim) bool {
		return c.Status.Phase == corev1.ClaimBound && c.UID == v.claimUID && c.Spec.VolumeName == v.name
	})
	return pv
}

func (w *world) planVolumes(selection adopt.Selection) (*adopt.Plan, error) {
	return adopt.Volumes(w.T.Context(), w.management, client.ObjectKeyFromObject(w.cluster), w.AdminToken(), selection)
}

func (w *world) refusesVolumesInUse(volumes []oldVolume) {
	t, vm, v := w.T, w.vms[1], volumes[0]
	w.Sim.ResetCalls()
	refuses := func(words string, undo func(), names ...string) {
		t.Helper()
		_, err := w.planVolumes(adopt.Selection{Names: names, Vouched: true})
		assert.ErrorContains(t, err, words)
		undo()
	}
	remove := func(object client.Object) func() {
		return func() {
			require.NoError(t, w.workload.Delete(t.Context(), object))
			require.NoError(t, client.IgnoreNotFound(w.workload.Patch(t.Context(), object, lab.MergePatch(t, "{metadata: {finalizers: null}}"))))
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
	// Neither naming a volume, nor a claim that it only says it has, is proof.
	const stranger = "22222222-2222-4222-8222-222222222222"
	for name, uid := range map[string]string{"no-uid": `""`, "forged-uid": stranger} {
		pv := create(t, w.workload, "", oldPersistentVolume, name, "Retain", "dc1//shared/9999/vm-9999-pvc-"+stranger+".raw", "", "{namespace: default, name: database, uid: "+uid+"}")[0]
		_, errOut := moorage(t, 1, "", "adopt volumes shop "+name+" -n "+w.Name)
		assert.Contains(t, errOut, "only this cluster says", name)
		remove(pv)()
	}
	moorage(t, 1, "", "adopt volumes shop --vouch -n "+w.Name)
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
	t, first := w.T, func() (*adopt.Plan, error) { return w.planVolumes(adopt.Selection{Names: []string{volumes[0].name}}) }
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
		entry := &v1alpha1.ProxmoxVolume{ObjectMeta: w.Named(v.handle(w))}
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

// keepsADiskThroughMishaps has Proxmox's rename break off, and then has someone delete the claim while it is Lost.
func (w *world) keepsADiskThroughMishaps() oldVolume {
	t, v := w.T, w.oldVolume("reports", "Delete", "shared")
	plan := func() (*adopt.Plan, error) { return w.planVolumes(adopt.Selection{}) }
	w.oneByOne(func(next string) bool { return strings.HasPrefix(next, "destroy the empty") }, plan)
	holder := w.entry(v).Spec.Holder
	path, disk := lab.VMPath(holder.Host, int(holder.VMID))+"/config", proxmox.DiskOf(w.Sim.Snapshot().Guests[int(holder.VMID)].Config["scsi0"])
	// A cdrom leaves no trace in the configuration.
	w.Admin("PUT", path, "scsi0", disk+",media=cdrom")
	w.Admin("PUT", path, "delete", "scsi0")
	_, err := plan()
	require.ErrorContains(t, err, fmt.Sprintf("qm set %d --scsi0 %s", holder.VMID, disk))
	w.Admin("PUT", path, "scsi0", disk)

	w.oneByOne(func(next string) bool { return strings.HasPrefix(next, "create PersistentVolume") }, plan)
	require.NoError(t, w.workload.Delete(t.Context(), &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: v.claim}}))
	_, errOut := moorage(t, 0, "", "adopt volumes shop -n "+w.Name)
	assert.Contains(t, errOut, "its reclaim policy becomes Retain")
	await(t, w.workload, &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: v.name}}, func(pv *corev1.PersistentVolume) bool {
		return pv.Status.Phase == corev1.VolumeReleased && pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain
	})
	return v
}

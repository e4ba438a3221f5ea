package ledger

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/test/lab"
)

var backups = []scenario{
	{name: "volumes are backed up, lost and restored", run: backupAndRestore},
	{name: "a volume does not change hands during its backup", run: backupHolds},
	{name: "backups are turned off as a volume is detached", run: backupsEndWithADetach},
}

func (s *scene) backUpVolumes(on bool) {
	t := s.Tenant()
	s.Edit(t, func() { t.Spec.BackUpVolumes = on })
}

func (s *scene) awaitBackupIn(handle string, vmid int) {
	s.T.Helper()
	s.until(func() error {
		if e := s.entry(handle); int(e.Seen().BackupVMID) != vmid {
			return fmt.Errorf("want %s in the backups of VM %d, and have: %+v", handle, vmid, e.Seen())
		}
		return nil
	})
}

// archiveOf returns the one backup of a VM on the hosts' own storage, which must be of one instant.
func (s *scene) archiveOf(vmid int) string {
	s.T.Helper()
	var found []string
	for _, v := range s.Sim.Snapshot().Volumes {
		if strings.Contains(v.ID, fmt.Sprintf("backup/vzdump-qemu-%d-", vmid)) {
			require.False(s.T, v.Torn, v.ID)
			found = append(found, v.ID)
		}
	}
	require.Len(s.T, found, 1)
	return found[0]
}

var printedHandle = regexp.MustCompile(`volumeHandle: (\S+)`)

// restore runs `moorage volumes restore` for one volume, and returns its new handle and the manifests.
func (s *scene) restore(vmid int, args ...string) (handle, manifests string) {
	s.T.Helper()
	manifests, _ = s.run(0, append([]string{"volumes", "restore", strconv.Itoa(vmid), "-n", s.Name}, args...)...)
	handles := printedHandle.FindAllStringSubmatch(manifests, -1)
	require.Len(s.T, handles, 1, manifests)
	return handles[0][1], manifests
}

func (s *scene) cannotRestore(vmid int, words ...string) {
	s.T.Helper()
	_, refusal := s.run(1, "volumes", "restore", strconv.Itoa(vmid), "-n", s.Name)
	assert.True(s.T, lab.HasAll(refusal, words), "want %q in: %s", words, refusal)
}

func backupAndRestore(s *scene) {
	s.up("zfspool", fast)
	worker := s.worker("worker", "pve1")
	attached, other, detached := s.filled("attached", "zfspool", "pve1"), s.filled("other", shared, "pve1"), s.filled("detached", shared, "pve1")
	s.WriteDisk(s.holder(attached), "in use")
	s.WriteDisk(s.holder(detached), "at rest")
	s.must(s.publish(attached, worker))
	s.backUpVolumes(true)
	s.awaitBackupIn(other, int(s.holder(other).VMID))
	s.must(s.publish(other, worker))
	holders := map[string]int{attached: int(s.holder(attached).VMID), detached: int(s.holder(detached).VMID)}
	for handle, in := range map[string]int{attached: vmid(worker), other: vmid(worker), detached: holders[detached]} {
		s.awaitBackupIn(handle, in)
	}
	assert.NotEmpty(s.T, s.slotOf(attached, worker))

	s.Admin("POST", "/nodes/pve1/vzdump", "pool", s.Pool(), "compress", "zstd")
	s.WriteDisk(s.holder(attached), "spoilt")
	s.must(s.unpublish(attached, worker))
	for _, handle := range []string{attached, detached} {
		s.must(s.remove(handle))
	}
	s.hasHolders(1)

	s.cannotRestore(900, "does not exist", "qmrestore")
	s.cannotRestore(vmid(worker), "may be in use")
	s.Admin("POST", "/nodes/pve1/qemu", "vmid", "900", "archive", s.archiveOf(vmid(worker)))
	s.cannotRestore(900, "is not in the pool", "pveum pool modify "+s.Pool())
	s.Admin("PUT", "/pools", "poolid", s.Pool(), "vms", "900")
	s.Admin("POST", "/nodes/pve1/qemu", "vmid", "901", "archive", s.archiveOf(holders[detached]), "pool", s.Pool())
	s.Admin("POST", "/nodes/pve1/qemu", "vmid", "902", "archive", s.archiveOf(holders[attached]), "pool", s.Pool())
	s.cannotRestore(902, "has no volume")
	_, refusal := s.run(1, "volumes", "restore", "900", "-n", s.Name, "--only", "shop/none")
	assert.Contains(s.T, refusal, "shop/attached "+attached)
	restoredVM := s.vm(900)

	fromWorker, manifests := s.restore(900, "--only", "shop/attached")
	assert.True(s.T, lab.HasAll(manifests, []string{"kind: PersistentVolumeClaim", "name: attached", "namespace: shop", "storageClassName: zfspool", "storage: 8Mi"}), manifests)
	again, _ := s.restore(900, "--only", attached)
	assert.Equal(s.T, fromWorker, again)
	fromHolder, manifests := s.restore(901, "--storage", fast)
	assert.Regexp(s.T, `(?s)topology.moorage.dev/host.*- pve1\n.*name: detached`, manifests)
	assert.Equal(s.T, restoredVM, s.vm(900))
	s.Admin("DELETE", s.path(900))
	for handle, text := range map[string]string{fromWorker: "in use", fromHolder: "at rest"} {
		s.must(s.publish(handle, worker))
		s.DiskHolds(s.holder(handle), text)
	}

	s.must(s.unpublish(fromHolder, worker))
	s.awaitBackupIn(fromHolder, int(s.holder(fromHolder).VMID))
	s.backUpVolumes(false)
	for _, handle := range []string{fromWorker, fromHolder, other} {
		s.awaitBackupIn(handle, 0)
	}
	s.DiskHolds(s.holder(fromHolder), "at rest")
	assert.NotContains(s.T, fmt.Sprint(s.vm(vmid(worker)).Config), "backup=1")
}

func backupHolds(s *scene) {
	s.up()
	s.backUpVolumes(true)
	worker, handle := s.worker("worker", "pve1"), s.filled("data", shared, "pve1")
	holder := int(s.holder(handle).VMID)
	s.awaitBackupIn(handle, holder)

	s.Sim.SetGuestLock(holder, "backup")
	attach := make(chan error, 1)
	go func() { attach <- s.publish(handle, worker) }()
	s.until(func() error {
		if conditions := fmt.Sprint(s.entry(handle).GetConditions()); !strings.Contains(conditions, "VM is locked (backup)") {
			return fmt.Errorf("the attach does not wait: %s", conditions)
		}
		return nil
	})
	assert.Empty(s.T, s.slotOf(handle, worker))
	s.Sim.SetGuestLock(holder, "")
	s.must(<-attach)
	s.DiskHolds(s.holder(handle), data)
}

func backupsEndWithADetach(s *scene) {
	s.up()
	s.backUpVolumes(true)
	worker, handle := s.worker("worker", "pve1"), s.filled("data", shared, "pve1")
	s.must(s.publish(handle, worker))
	s.awaitBackupIn(handle, vmid(worker))

	// The pause makes one pass see both changes.
	v := s.entry(handle).(*v1alpha1.ProxmoxVolume)
	s.Edit(v, func() { v.Annotations, v.Spec.Node = map[string]string{clusterv1.PausedAnnotation: ""}, "" })
	s.backUpVolumes(false)
	s.Edit(v, func() { v.Annotations = nil })
	s.awaitBackupIn(handle, 0)
}

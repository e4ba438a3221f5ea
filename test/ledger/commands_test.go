package ledger

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/stretchr/testify/assert"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/volume"
)

var commands = []scenario{
	{name: "moorage volumes lists and removes orphans", run: orphans},
	{name: "moorage volumes recover", run: recovery},
}

// lose takes an entry out of the ledger, and leaves Proxmox as it is.
func (s *scene) lose(handle string) {
	e := s.entry(handle)
	s.Edit(e, func() { e.SetAnnotations(map[string]string{clusterctlv1.DeleteForMoveAnnotation: ""}) })
	s.Delete(e)
	s.AwaitGone(e)
}

func orphans(s *scene) {
	s.up(local)
	worker := s.worker("worker", "pve1")
	used, retained := s.filled("used", shared, "pve1"), s.filled("retained", shared, "pve1")
	noEntry, noHolder := s.filled("no-entry", local, "pve2"), s.filled("no-holder", local, "pve2")
	s.must(s.publish(used, worker))
	s.must(s.csi.Release(s.T.Context(), retained))
	s.lose(noEntry)
	left := s.holder(noHolder)
	s.Sim.RemoveGuestConfig(int(left.VMID))
	s.Admin("POST", "/nodes/pve3/storage/"+local+"/content", "vmid", "1090", "filename", "vm-1090-disk-0", "size", "4M")
	before := s.Sim.Snapshot().Volumes

	var report struct{ Disks []volume.Disk }
	s.must(json.Unmarshal([]byte(s.volumes(0, "-o", "json")), &report))
	var got []string
	for _, d := range report.Disks {
		got = append(got, fmt.Sprintf("%s|%s|%s|%d|%v|%s", d.Name, d.Cluster, d.Claim, d.SizeBytes/mebibyte, d.AttachedTo, d.Orphan))
	}
	assert.Equal(s.T, []string{
		retained + "||shop/retained|8|[]|", used + "|main|shop/used|8|[worker]|",
		noEntry + "|main|shop/no-entry|8|[]|NoEntry", noHolder + "|main|shop/no-holder|8|[]|NoHolder", "|||4|[]|NoOwner",
	}, got)
	text := s.volumes(0)
	assert.Regexp(s.T, s.Name+` +`+used+` +main +shop/used +8Mi +shared:\S+ +worker +-\n`, text)
	assert.Contains(s.T, text, "pvesm free "+local+":vm-1090-disk-0")
	assert.Equal(s.T, before, s.Sim.Snapshot().Volumes)

	assert.Contains(s.T, s.volumes(1, "remove", used), "attached to worker")
	s.must(s.unpublish(used, worker))
	assert.Contains(s.T, s.volumes(1, "remove", used), "belongs to cluster main")
	assert.Contains(s.T, s.volumes(1, "remove", "vol-none"), "has no volume or snapshot")

	// Deleting a retained entry is not yet the request to lose its data.
	s.Delete(s.entry(retained))
	s.Shows(s.entry(retained), "Retained", "moorage volumes remove "+retained)
	s.volumes(0, "remove", retained, noEntry, noHolder)
	vms, disks := s.holders()
	assert.Equal(s.T, [2]int{1, 3}, [2]int{vms, disks}, "the disks that nothing vouches for stay")
	s.DiskHolds(s.holder(used), data)
}

func recovery(s *scene) {
	s.up(local)
	next := s.in("next")
	next.CreateCluster("next")
	first, second, third := s.worker("first", "pve2"), s.worker("second", "pve1"), next.worker("third", "pve1")
	req := claim("attached", local, "pve2")
	req.Parameters["cache"] = "writeback"
	attached, outdated := s.create(req), s.filled("outdated", shared, "pve1")
	s.WriteDisk(s.holder(attached), data)
	s.must(s.publish(attached, first))
	s.must(s.expand(attached, 2*size))
	snapshot, err := s.snapshot("nightly", attached)
	s.must(err)
	want := map[string]volume.Entry{attached: s.entry(attached), snapshot: s.entry(snapshot)}
	s.lose(attached)
	s.lose(snapshot)
	// These entries are from a backup made before one volume was released, and the other attached in another cluster.
	released := s.filled("released", shared, "pve1")
	holder := int(s.holder(released).VMID)
	s.awaitInventory()
	s.Admin("PUT", s.path(holder)+"/config", "description", strings.Replace(s.vm(holder).Config["description"], `"cluster":"main",`, "", 1))
	s.Admin("PUT", s.path(vmid(third))+"/config", "scsi5", s.holder(outdated).Disk+",wwn="+volume.WWN(s.entry(outdated)))
	assert.Contains(s.T, s.volumes(0), "the ledger does not say so")

	s.Sim.SetHostOnline("pve2", false)
	assert.Contains(s.T, s.volumes(1, "recover"), "host pve2 is offline")
	s.Sim.SetHostOnline("pve2", true)
	assert.Equal(s.T, 4, strings.Count(s.volumes(0, "recover"), " recovered\n"))
	assert.Contains(s.T, s.volumes(0, "recover"), "has all")

	for handle, was := range want {
		is := s.entry(handle)
		s.AwaitReady(is)
		spec := was.Ledger()
		spec.Retain, spec.Hosts, spec.Holder.MadeAt = true, nil, is.Ledger().Holder.MadeAt
		assert.Equal(s.T, spec, is.Ledger())
		assert.Equal(s.T, volume.AttachmentOf(was), volume.AttachmentOf(is))
	}
	assert.Equal(s.T, "writeback", s.entry(attached).(*v1alpha1.ProxmoxVolume).Spec.Options.Cache)
	assert.Equal(s.T, "third", volume.AttachmentOf(s.entry(outdated)).Machine)
	for handle, cluster := range map[string]string{outdated: "next", released: ""} {
		assert.Equal(s.T, cluster, s.entry(handle).Ledger().Cluster)
		assert.True(s.T, s.entry(handle).Ledger().Retain)
	}
	s.until(func() error { return s.unpublish(attached, first) })
	s.until(func() error { return s.publish(attached, second) })
	s.DiskHolds(s.holder(attached), data)
}

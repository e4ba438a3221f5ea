package ledger

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/csi"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/volume"
	"moorage.dev/moorage/test/lab"
)

var safety = []scenario{
	{name: "the worker's host is cut off", run: cutOffWorker},
	{name: "an attach arrives after it was given up", run: lateAttach},
	{name: "a worker is replaced", run: replacedWorker},
	{name: "an operator migrates, edits and destroys holders", run: handledHolders},
	{name: "a stale attachment is removed before a start", run: staleAttachment},
	{name: "move disk stops the detach and the destroy", run: movedDisk},
	{name: "an operator's disk stops the destroy", run: operatorsDisk},
	{name: "a volume can be detached, and not attached, during its copy", run: duringCopy},
	{name: "a source is deleted while its snapshot waits", run: sourceDeletedEarly},
	{name: "the attach limit", run: attachLimit},
	{name: "holders take no memory", run: holderMemory},
}

func cutOffWorker(s *scene) {
	s.up()
	cutOff, other := s.worker("cut-off", "pve2"), s.worker("other", "pve1")
	handle := s.filled("data", shared, "pve1")
	s.must(s.publish(handle, cutOff))
	s.Sim.SetHostOnline("pve2", false)
	s.refused(s.unpublish(handle, cutOff), codes.Unavailable, "machine cut-off may still be writing")
	s.refused(s.publish(handle, other), codes.FailedPrecondition, "machine cut-off")
	s.refused(s.remove(handle), codes.FailedPrecondition, "machine cut-off")

	// Nor does deleting the machine, or the entry, prove anything.
	s.Delete(cutOff)
	s.Delete(s.entry(handle))
	s.Shows(s.entry(handle), "InUse", "cut-off")
	s.hasHolders(1)
	s.Sim.SetHostOnline("pve2", true)
	s.AwaitGone(s.entry(handle))
	s.AwaitGone(cutOff)
	s.hasHolders(0)
}

func lateAttach(s *scene) {
	s.up()
	first, second, handle := s.worker("first", "pve1"), s.worker("second", "pve1"), s.filled("data", shared, "pve1")
	path := s.path(vmid(first)) + "/config"
	remove := s.Sim.Inject(sim.Fault{Method: http.MethodPut, Path: path, Status: http.StatusGatewayTimeout})
	s.refused(s.publish(handle, first), codes.Unavailable)
	s.refused(s.unpublish(handle, first), codes.Unavailable)
	remove()
	s.until(func() error { return s.unpublish(handle, first) })
	s.must(s.publish(handle, second))

	late := s.Calls("PUT " + path)[0]
	require.Contains(s.T, late.Params.Get("scsi1"), s.holder(handle).Disk)
	_, err := s.Sim.Do(late.Method, late.Path, late.Params)
	assert.ErrorContains(s.T, err, "checksum mismatch")
}

func replacedWorker(s *scene) {
	s.up(local)
	old, handle := s.worker("old", "pve1"), s.filled("data", local, "pve1")
	s.must(s.publish(handle, old))
	s.Delete(old)
	s.AwaitGone(old)
	s.DiskHolds(s.holder(handle), data)

	// Nobody asks for the detach, as when the cluster's API is down.
	replacement := s.worker("new", "pve3")
	s.until(func() error { return s.publish(handle, replacement) })
	s.DiskHolds(s.holder(handle), data)
	assert.Equal(s.T, "pve3", s.DiskOf(s.holder(handle)).Host)
	s.must(s.unpublish(handle, old))
	assert.NotEmpty(s.T, s.slotOf(handle, replacement))
}

func handledHolders(s *scene) {
	s.up(local)
	worker := s.worker("worker", "pve1")
	onLocal, onShared := s.filled("local", local, "pve1"), s.filled("shared", shared, "pve1")
	for handle, moves := range map[string]bool{onLocal: false, onShared: true} {
		s.must(s.publish(handle, worker))
		_, err := s.Sim.Do("POST", s.path(int(s.holder(handle).VMID))+"/migrate", map[string][]string{"target": {"pve2"}, "with-local-disks": {"1"}})
		assert.Equal(s.T, moves, err == nil, "%v", err)
		s.must(s.unpublish(handle, worker))
		s.must(s.expand(handle, 2*size))
		s.DiskHolds(s.holder(handle), data)
	}

	// A holder that lost its stamp is not taken for gone, and one that is gone is not made anew, empty.
	holder := s.holder(onShared)
	config := s.path(int(holder.VMID)) + "/config"
	notes := s.vm(int(holder.VMID)).Config["description"]
	s.Admin("PUT", config, "description", "tidied up")
	s.refused(s.remove(onShared), codes.Unavailable, "put this line back")
	s.Admin("PUT", config, "description", notes)
	s.AwaitGone(s.entry(onShared))

	holder = s.holder(onLocal)
	s.Admin("PUT", s.path(int(holder.VMID))+"/config", "protection", "0")
	notes = s.vm(int(holder.VMID)).Config["description"]
	s.awaitInventory()
	s.Admin("DELETE", s.path(int(holder.VMID)))
	s.Shows(s.entry(onLocal), "HolderGone", "qm create", holder.Disk)
	s.refused(s.publish(onLocal, worker), codes.Unavailable, "no longer exists")
	s.Admin("POST", "/nodes/pve1/qemu", "vmid", fmt.Sprint(holder.VMID), "pool", s.Pool(), "scsi0", holder.Disk+",media=cdrom", "description", notes)
	s.until(func() error { return s.publish(onLocal, worker) })
	s.DiskHolds(s.holder(onLocal), data)
}

func staleAttachment(s *scene) {
	s.up()
	rolledBack, other := s.worker("rolled-back", "pve1"), s.worker("other", "pve2")
	moved, kept := s.filled("moved", shared, "pve1"), s.filled("kept", shared, "pve1")
	s.must(s.publish(moved, rolledBack))
	s.must(s.publish(kept, rolledBack))
	slot := s.slotOf(moved, rolledBack)
	drive := s.vm(vmid(rolledBack)).Config[slot]
	s.must(s.unpublish(moved, rolledBack))
	s.must(s.publish(moved, other))

	// A rollback locks the VM, and leaves it with the drives that it once had. The inventory shows neither.
	path := s.path(vmid(rolledBack))
	s.Admin("POST", path+"/status/stop")
	s.Shows(rolledBack, "Stopped")
	s.Sim.SetGuestLock(vmid(rolledBack), "rollback")
	s.Shows(rolledBack, "Locked", "rollback")
	s.Sim.SetGuestLock(vmid(rolledBack), "")
	s.Admin("PUT", path+"/config", slot, drive)
	s.until(func() error {
		if s.slotOf(moved, rolledBack) != "" {
			return errors.New("two VMs have the volume")
		}
		return nil
	})
	assert.NotEmpty(s.T, s.slotOf(kept, rolledBack))
	s.Admin("POST", path+"/status/start")

	// The same goes for a VM that Moorage has yet to start.
	remove := s.Sim.Inject(sim.Fault{Path: "/resize$", Status: http.StatusInternalServerError})
	unstarted := s.askWorker("unstarted", "pve1")
	s.Shows(unstarted, "ProxmoxError", "resize")
	s.Admin("PUT", s.path(vmid(unstarted))+"/config", slot, drive)
	remove()
	s.AwaitReady(unstarted)
	assert.Empty(s.T, s.slotOf(moved, unstarted))
	s.DiskHolds(s.holder(moved), data)
}

func movedDisk(s *scene) {
	s.up("nfs")
	worker, handle := s.worker("worker", "pve1"), s.filled("data", shared, "pve1")
	s.must(s.publish(handle, worker))
	slot := s.slotOf(handle, worker)
	s.Admin("POST", s.path(vmid(worker))+"/move_disk", "disk", slot, "storage", "nfs")
	s.refused(s.unpublish(handle, worker), codes.Unavailable, "move disk", slot)
	s.Delete(worker)
	s.Shows(worker, "UnknownDisk", slot+" (nfs:"+strconv.Itoa(vmid(worker)))
	assert.True(s.T, s.vm(vmid(worker)).Running)
}

func operatorsDisk(s *scene) {
	s.up()
	worker := s.worker("worker", "pve1")
	config := s.path(vmid(worker)) + "/config"
	s.Admin("PUT", config, "scsi7", shared+":1")
	s.Delete(worker)
	s.Shows(worker, "UnknownDisk", "scsi7")
	s.Admin("PUT", config, "delete", "scsi7")
	s.Shows(worker, "UnknownDisk", "unused0")
	s.Admin("PUT", config, "delete", "unused0")
	s.AwaitGone(worker)
}

func duringCopy(s *scene) {
	s.up("rbd")
	worker, handle := s.worker("worker", "pve1"), s.filled("data", "rbd", "pve1")
	s.must(s.publish(handle, worker))
	s.Sim.ResetCalls()
	hold, copied, attached := make(chan struct{}), make(chan error), make(chan error)
	s.Sim.Inject(sim.Fault{Path: "/clone$", HoldTask: hold})
	go func() { copied <- s.tryCreate(fromVolume(claim("clone", "rbd", "pve1"), handle)) }()
	s.AwaitCalls("/clone", 1)
	assert.Contains(s.T, s.vm(int(s.holder(handle).VMID)).Config["scsi0"], "media=cdrom", "the source is pinned during the long part")
	// One more copy waits for the source. The next gives its worker back.
	var more errgroup.Group
	for _, name := range []string{"second", "third"} {
		more.Go(func() error { return s.tryCreate(fromVolume(claim(name, "rbd", "pve1"), handle)) })
	}
	s.until(func() error {
		var all v1alpha1.ProxmoxVolumeList
		s.must(s.Env.Client.List(s.T.Context(), &all, client.InNamespace(s.Name)))
		if !lab.HasAll(fmt.Sprint(all.Items), []string{"SourceBusy"}) {
			return errors.New("no copy has stepped back")
		}
		return nil
	})
	s.must(s.unpublish(handle, worker))
	go func() { attached <- s.publish(handle, worker) }()
	s.until(func() error {
		if conditions := fmt.Sprint(s.entry(handle).GetConditions()); !lab.HasAll(conditions, []string{"BeingCopied"}) {
			return fmt.Errorf("the volume has: %s", conditions)
		}
		return nil
	})
	close(hold)
	s.must(<-copied)
	s.must(<-attached)
	s.must(more.Wait())
	s.DiskHolds(s.holder(s.create(fromVolume(claim("clone", "rbd", "pve1"), handle))), data)
	s.DiskHolds(s.holder(handle), data)
}

func sourceDeletedEarly(s *scene) {
	s.up()
	worker, handle := s.worker("worker", "pve1"), s.filled("data", shared, "pve1")
	s.must(s.publish(handle, worker))
	_, err := s.snapshot("last", handle)
	s.refused(err, codes.FailedPrecondition)
	s.Delete(s.entry(handle))
	s.Shows(s.entry(handle), "InUse")
	s.must(s.unpublish(handle, worker))
	s.AwaitGone(s.entry(handle))
	var snapshot string
	s.until(func() (err error) { snapshot, err = s.snapshot("last", handle); return err })
	s.DiskHolds(s.holder(snapshot), data)
}

func attachLimit(s *scene) {
	s.up()
	worker := s.worker("worker", "pve1")
	for i := range csi.AttachLimit {
		s.must(s.publish(s.create(claim(fmt.Sprint("claim", i), shared, "pve1")), worker))
	}
	extra := s.create(claim("extra", shared, "pve1"))
	s.refused(s.publish(extra, worker), codes.ResourceExhausted, strconv.Itoa(csi.AttachLimit))
	assert.Nil(s.T, volume.AttachmentOf(s.entry(extra)))
}

func holderMemory(s *scene) {
	s.up()
	holder := s.holder(s.create(claim("data", shared, "pve1")))
	s.Admin("PUT", s.path(int(holder.VMID))+"/config", "memory", "131072")
	s.awaitInventory()
	assert.Equal(s.T, "pve1", s.worker("worker", "pve1").Spec.Placement.Host)
}

package ledger

import (
	"errors"
	"fmt"
	"strings"

	"github.com/stretchr/testify/assert"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/volume"
	"moorage.dev/moorage/test/lab"
)

var fences = []scenario{
	{name: "a fenced host comes back", run: fenceAndReturn},
	{name: "a fence is undone", run: fenceUndone},
	{name: "a fence outlives a rename that is cut short", run: fenceCutShort},
	{name: "a fence renames no disk that an old VM could still open", run: fenceHoldsBack},
}

func (s *scene) awaitMaintenance(host string, want v1alpha1.MaintenanceState) {
	s.T.Helper()
	object := s.Site()
	s.until(func() error {
		s.must(s.Read(object))
		if got := object.MaintenanceStateOf(host); got != want {
			return fmt.Errorf("host %s is %q, not %q", host, got, want)
		}
		return nil
	})
}

func (s *scene) claims(machine *v1alpha1.ProxmoxMachine) (names []string) {
	var all ipamv1.IPAddressClaimList
	s.must(s.Env.Client.List(s.T.Context(), &all, client.InNamespace(s.Name)))
	for _, claim := range all.Items {
		if strings.HasPrefix(claim.Name, machine.Name+"-") {
			names = append(names, claim.Name)
		}
	}
	return names
}

func fenceAndReturn(s *scene) {
	t := s.Tenant(shared, local)
	t.Spec.Quota.Guests = new(int32(1))
	s.upWith(t)
	old := s.roaming("old", "pve3", nil)
	moving, staying := s.filled("moving", shared, "pve3"), s.filled("staying", local, "pve3")
	s.must(s.publish(moving, old))
	s.must(s.publish(staying, old))
	formerHolder := int(s.holder(moving).VMID)

	_, refusal := s.run(1, "host", "fence", "pve3", "--site", s.Name)
	assert.Contains(s.T, refusal, "host pve3 is online")
	s.Sim.PowerOffHost("pve3")
	s.Sim.SetQuorate(false)
	_, refusal = s.run(1, "host", "fence", "pve3", "--site", s.Name)
	assert.Contains(s.T, refusal, "no quorum")
	s.Sim.SetQuorate(true)
	assert.Equal(s.T, map[string]string{"old": "NotReplaceable", moving: "InUse", staying: "HostUnreachable"}, s.maintain(0, "fence", "pve3"))
	s.Shows(old, v1alpha1.HostFencedReason)

	s.Delete(old)
	s.AwaitGone(old)
	assert.Len(s.T, s.claims(old), 1, "the old VM keeps its address")
	next := s.worker("next", "pve1")
	s.until(func() error { return s.publish(moving, next) })
	s.DiskHolds(s.holder(moving), data)
	assert.Error(s.T, s.publish(staying, next))

	// Moorage may well be slower than the host, which starts its VMs by itself.
	slow := s.Sim.Inject(sim.Fault{Path: "^/nodes/pve3/", Status: 500})
	s.Sim.SetHostOnline("pve3", true)
	s.Sim.WaitIdle()
	assert.False(s.T, s.vm(vmid(old)).Running, "it names a disk that is no more")
	slow()
	s.awaitMaintenance("pve3", v1alpha1.FenceLifted)
	s.awaitNoGuest(vmid(old), formerHolder)
	s.until(func() error { return s.publish(staying, next) })
	s.DiskHolds(s.holder(staying), data)
	s.hasHolders(2)
	s.AwaitGone(&v1alpha1.ProxmoxMachine{ObjectMeta: s.Named("remains-" + old.Spec.ID)})
	s.until(func() error {
		if claims, formers := s.claims(old), s.entry(moving).Ledger().FormerHolders; len(claims)+len(formers) > 0 {
			return fmt.Errorf("left behind: %v %v", claims, formers)
		}
		return nil
	})
}

func fenceUndone(s *scene) {
	s.up()
	first, second := s.roaming("first", "pve3", nil), s.worker("second", "pve1")
	s.Edit(first, func() { first.Spec.Hosts = []string{"pve3"} })
	handle := s.filled("data", shared, "pve1")
	s.must(s.publish(handle, first))

	// Written by hand, a fence of a running host never takes effect, not even in its next outage.
	object := s.Site()
	s.Edit(object, func() { object.Spec.Maintenance = []v1alpha1.HostMaintenance{{Host: "pve3", Mode: v1alpha1.Fence}} })
	s.awaitMaintenance("pve3", v1alpha1.FenceLifted)
	s.Sim.SetHostOnline("pve3", false)
	s.Shows(first, "HostUnreachable")
	assert.ErrorContains(s.T, s.unpublish(handle, first), "may still be writing")

	s.Sim.PowerOffHost("pve3")
	s.maintain(0, "fence", "pve3")
	s.until(func() error { return s.publish(handle, second) })
	s.undrain("pve3")
	s.Sim.SetHostOnline("pve3", true)
	s.AwaitReady(first)
	vm := s.vm(vmid(first))
	assert.True(s.T, vm.Running)
	assert.NotContains(s.T, fmt.Sprint(vm.Config), "wwn=")
	s.DiskHolds(s.holder(handle), data)
	s.hasHolders(1)
}

func fenceCutShort(s *scene) {
	s.up("rbd")
	worker := s.worker("worker", "pve3")
	undone, finished := s.filled("undone", "rbd", "pve3"), s.filled("finished", "rbd", "pve3")
	s.must(s.publish(undone, worker))
	s.must(s.publish(finished, worker))
	disk := s.holder(undone).Disk
	s.Sim.PowerOffHost("pve3")
	s.maintain(0, "fence", "pve3")

	lost := s.Sim.Inject(sim.Fault{Method: "POST", Path: "/move_disk$", Drop: sim.DropAfter})
	s.until(func() error { return s.unpublish(finished, worker) })
	lost()
	s.AwaitReady(s.entry(finished))
	s.DiskHolds(s.holder(finished), data)

	s.Sim.Inject(sim.Fault{Method: "POST", Path: "/move_disk$", TaskError: "the storage is busy"})
	assert.Error(s.T, s.unpublish(undone, worker))
	s.Shows(s.entry(undone), "ProxmoxError", "the storage is busy")
	assert.NotNil(s.T, volume.AttachmentOf(s.entry(undone)))
	s.undrain("pve3")
	s.Sim.SetHostOnline("pve3", true)
	s.until(func() error { return s.unpublish(undone, worker) })
	assert.Equal(s.T, disk, s.holder(undone).Disk)
	s.DiskHolds(s.holder(undone), data)
	s.until(func() error {
		if vms, disks := s.holders(); vms != 2 || disks != 2 {
			return fmt.Errorf("there are %d holders and %d disks", vms, disks)
		}
		return nil
	})
	assert.True(s.T, lab.HasAll(s.volumes(0), []string{undone, finished}))
}

func fenceHoldsBack(s *scene) {
	s.up("drbd")
	revived, removed, next := s.worker("revived", "pve3"), s.worker("removed", "pve3"), s.worker("next", "pve1")
	onShared, onLINSTOR := s.filled("on-shared", shared, "pve1"), s.filled("on-linstor", "drbd", "pve1")
	s.must(s.publish(onShared, revived))
	s.must(s.publish(onLINSTOR, removed))
	s.Sim.PowerOffHost("pve3")
	s.maintain(0, "fence", "pve3")
	s.Sim.ResetCalls()

	// The operator starts the worker elsewhere while its volume's next holder is being made.
	held := make(chan struct{})
	s.Sim.Inject(sim.Fault{Method: "POST", Path: "/qemu$", Count: 1, HoldTask: held})
	asked := make(chan error, 1)
	go func() { asked <- s.unpublish(onShared, revived) }()
	s.until(func() error {
		for _, call := range s.Calls("POST /nodes/") {
			if strings.HasSuffix(call.Path, "/qemu") {
				return nil
			}
		}
		return errors.New("no holder is being made")
	})
	s.Sim.MoveGuestConfig(vmid(revived), "pve2")
	s.Admin("POST", s.path(vmid(revived))+"/status/start")
	close(held)
	<-asked
	s.until(func() error { return s.unpublish(onShared, revived) })
	assert.Empty(s.T, s.slotOf(onShared, revived))

	assert.Error(s.T, s.unpublish(onLINSTOR, removed))
	s.Shows(s.entry(onLINSTOR), volume.CannotRenameReason, fmt.Sprintf("remove /etc/pve/nodes/pve3/qemu-server/%d.conf", vmid(removed)))
	s.Sim.RemoveGuestConfig(vmid(removed))
	for _, handle := range []string{onShared, onLINSTOR} {
		s.until(func() error { return s.publish(handle, next) })
		s.DiskHolds(s.holder(handle), data)
	}
	assert.Empty(s.T, s.Calls("/move_disk"))
}

package ledger

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/cli"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/volume"
	"moorage.dev/moorage/test/lab"
)

var maintenance = []scenario{
	{name: "a drain migrates workers and holders", run: drainMigrates},
	{name: "a drain lists what stays, and restarts nothing", run: drainLeaves},
	{name: "a fenced host comes back", run: fenceAndReturn},
	{name: "a fence is undone", run: fenceUndone},
	{name: "a fence outlives a rename that is cut short", run: fenceCutShort},
}

// run runs a command, and returns its stdout and its stderr.
func (s *scene) run(wantCode int, args ...string) (string, string) {
	s.T.Helper()
	var out, errOut strings.Builder
	code := cli.Run(s.T.Context(), append(args, "--kubeconfig", s.Env.State.Kubeconfig(), "--timeout", "2m"), nil, &out, &errOut)
	require.Equal(s.T, wantCode, code, out.String()+errOut.String())
	return out.String(), errOut.String()
}

// maintain drains or fences a host, and returns the reason for each guest that is left, by name.
func (s *scene) maintain(wantCode int, verb, host string) map[string]string {
	s.T.Helper()
	var report struct {
		Left []struct{ Kind, Name, Reason string }
	}
	out, _ := s.run(wantCode, "host", verb, host, "--site", s.Name, "-o", "json")
	s.must(json.Unmarshal([]byte(out), &report))
	left := map[string]string{}
	for _, g := range report.Left {
		if g.Kind != "template" {
			left[g.Name] = g.Reason
		}
	}
	return left
}

func (s *scene) undrain(host string) { s.run(0, "host", "undrain", host, "--site", s.Name) }

// roaming starts a worker on a host, and then lets it be on any.
func (s *scene) roaming(name, host string, edit func(*v1alpha1.ProxmoxMachine)) *v1alpha1.ProxmoxMachine {
	machine := s.Machine(name)
	machine.Spec.Hosts, machine.Spec.AutoStart = []string{host}, nil
	if edit != nil {
		edit(machine)
	}
	s.awaitWorker(s.CreateMachine(machine))
	s.edit(machine, func() { machine.Spec.Hosts = nil })
	return machine
}

func (s *scene) awaitSkip(machine *v1alpha1.ProxmoxMachine, want bool) {
	s.T.Helper()
	owner := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: s.Name, Name: machine.Name}}
	s.until(func() error {
		s.must(s.Read(owner))
		if metav1.HasAnnotation(owner.ObjectMeta, clusterv1.MachineSkipRemediationAnnotation) != want {
			return fmt.Errorf("the annotations of Machine %s are %v", owner.Name, owner.Annotations)
		}
		return nil
	})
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

func (s *scene) awaitNoGuest(vmids ...int) {
	s.T.Helper()
	s.until(func() error {
		for _, vmid := range vmids {
			if vm, exists := s.Sim.Snapshot().Guests[vmid]; exists {
				return fmt.Errorf("VM %d is still there: %+v", vmid, vm)
			}
		}
		return nil
	})
}

func drainMigrates(s *scene) {
	s.up(local)
	s.Foreign(func() { s.RunVM("pve2", 100) })
	onShared := s.roaming("on-shared", "pve2", nil)
	onLocal := s.roaming("on-local", "pve2", func(m *v1alpha1.ProxmoxMachine) { m.Spec.Storage = local })
	attached, detached := s.filled("attached", shared, "pve2"), s.filled("detached", local, "pve2")
	s.must(s.publish(attached, onLocal))
	snapshot, err := s.snapshot("nightly", detached)
	s.must(err)
	s.Sim.ResetCalls()

	assert.Equal(s.T, map[string]string{"by-hand": "NotManaged"}, s.maintain(0, "drain", "pve2"))
	assert.Empty(s.T, s.calls("/status/stop"), "the workers ran on")
	assert.NotEqual(s.T, s.vm(vmid(onShared)).Host, s.vm(vmid(onLocal)).Host, "they are still spread")
	for _, machine := range []*v1alpha1.ProxmoxMachine{onShared, onLocal} {
		s.AwaitReady(machine)
		assert.True(s.T, s.vm(vmid(machine)).Running)
		assert.Equal(s.T, s.vm(vmid(machine)).Host, machine.Spec.Placement.Host)
		s.awaitSkip(machine, false)
	}
	s.Sim.SetHostOnline("pve2", false)
	assert.NotEmpty(s.T, s.slotOf(attached, onLocal))
	s.must(s.unpublish(attached, onLocal))
	for _, handle := range []string{attached, detached, snapshot} {
		assert.NotEqual(s.T, "pve2", s.holder(handle).Host)
		s.DiskHolds(s.holder(handle), data)
	}
	s.hasHolders(3)
	s.Sim.SetHostOnline("pve2", true)

	late := s.askWorker("late", "pve2")
	s.Shows(late, "Unschedulable", "pve2 is under maintenance")
	s.undrain("pve2")
	s.AwaitReady(late)
}

func drainLeaves(s *scene) {
	s.up(local, fast)
	withLocal, failing := s.roaming("with-local", "pve1", nil), s.roaming("failing", "pve1", nil)
	s.roaming("host-cpu", "pve1", func(m *v1alpha1.ProxmoxMachine) { m.Spec.CPUType = "host" })
	pinned := s.worker("pinned", "pve1")
	attached, confined := s.filled("attached", local, "pve1"), s.filled("confined", fast, "pve1")
	s.must(s.publish(attached, withLocal))
	s.Sim.Inject(sim.Fault{Method: "POST", Path: fmt.Sprintf("/%d/migrate$", vmid(failing)), TaskError: "no route to the target"})

	want := map[string]string{
		"with-local": "CannotMigrate", "host-cpu": "CannotMigrate", "pinned": "Unschedulable", "failing": "MigrationFailed",
		attached: "InUse", confined: "NoStorage",
	}
	assert.Equal(s.T, want, s.maintain(1, "drain", "pve1"))
	text, _ := s.run(1, "host", "drain", "pve1", "--site", s.Name)
	assert.Regexp(s.T, `machine +`+s.Name+` +with-local +\d+ +VM \d+ cannot migrate, since it has a volume on host-local storage; delete Machine with-local`, text)
	s.awaitSkip(pinned, true)
	s.AwaitReady(withLocal, s.entry(attached))

	s.Admin("POST", s.path(vmid(withLocal))+"/status/stop")
	s.Shows(withLocal, "HostDrained", "moorage host undrain pve1")
	assert.False(s.T, s.vm(vmid(withLocal)).Running)
	assert.Len(s.T, s.calls("/migrate"), 1, "a migration that failed is not repeated at once")

	s.undrain("pve1")
	s.AwaitReady(withLocal)
	assert.True(s.T, s.vm(vmid(withLocal)).Running)
	assert.Nil(s.T, meta.FindStatusCondition(withLocal.Status.Conditions, v1alpha1.EvacuatedCondition))
	s.awaitSkip(pinned, false)
	s.DiskHolds(s.holder(attached), data)
	s.DiskHolds(s.holder(confined), data)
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
	s.AwaitGone(&v1alpha1.ProxmoxMachine{ObjectMeta: metav1.ObjectMeta{Namespace: s.Name, Name: "remains-" + old.Spec.ID}})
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
	s.edit(first, func() { first.Spec.Hosts = []string{"pve3"} })
	handle := s.filled("data", shared, "pve1")
	s.must(s.publish(handle, first))

	// Written by hand, a fence of a running host never takes effect, not even in its next outage.
	object := s.Site()
	s.edit(object, func() { object.Spec.Maintenance = []v1alpha1.HostMaintenance{{Host: "pve3", Mode: v1alpha1.Fence}} })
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
	assert.True(s.T, lab.HasAll(s.moorage(0), []string{undone, finished}))
}

package ledger

import (
	"fmt"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/sim"
)

var drains = []scenario{
	{name: "a drain migrates workers and holders", run: drainMigrates},
	{name: "a drain lists what stays, and restarts nothing", run: drainLeaves},
}

func (s *scene) awaitSkip(machine *v1alpha1.ProxmoxMachine, want bool) {
	s.T.Helper()
	owner := &clusterv1.Machine{ObjectMeta: s.Named(machine.Name)}
	s.until(func() error {
		s.must(s.Read(owner))
		if metav1.HasAnnotation(owner.ObjectMeta, clusterv1.MachineSkipRemediationAnnotation) != want {
			return fmt.Errorf("the annotations of Machine %s are %v", owner.Name, owner.Annotations)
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
	assert.Empty(s.T, s.Calls("/status/stop"), "the workers ran on")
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
	assert.Len(s.T, s.Calls("/migrate"), 1, "a migration that failed is not repeated at once")

	s.undrain("pve1")
	s.AwaitReady(withLocal)
	assert.True(s.T, s.vm(vmid(withLocal)).Running)
	assert.Nil(s.T, meta.FindStatusCondition(withLocal.Status.Conditions, v1alpha1.EvacuatedCondition))
	s.awaitSkip(pinned, false)
	s.DiskHolds(s.holder(attached), data)
	s.DiskHolds(s.holder(confined), data)
}

package crashsweep

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/internal/plane/planetest"
	"moorage.dev/moorage/test/lab"
)

func TestMain(m *testing.M) { planetest.Main(m) }

// The first ids that the site's foreign guests and disks leave free.
const templateVMID, machineVMID = 9901, lab.FirstVMID + 2

var (
	createTenant = Operation{
		Kinds: []Kind{Tenants},
		Begin: func(r *Run) { r.Create(r.Tenant(Storage)) },
		Done:  func(r *Run) error { return r.Ready(r.Tenant()) },
		Check: func(r *Run) {
			assert.Subset(r.T, slices.Collect(maps.Keys(r.Own())), []string{"pool " + r.Pool(), "token " + r.TenantToken(), "storage moorage-seed-" + r.Name})
		},
	}
	deleteTenant = Operation{
		Prepare: after(createTenant),
		Kinds:   []Kind{Tenants, AddressPools},
		Begin:   func(r *Run) { r.Delete(r.Tenant()) },
		Done:    func(r *Run) error { return r.Gone(r.Tenant()) },
		Check:   func(r *Run) { assert.NotContains(r.T, fmt.Sprint(r.Own()), r.Name) },
	}
	createImage = Operation{
		Kinds: []Kind{Images},
		Begin: func(r *Run) { r.Create(r.Image(Storage)) },
		Done:  func(r *Run) error { return r.Ready(r.Image(Storage)) },
		Check: func(r *Run) {
			holds("guest 9901", "volume fast:base-9901-disk-0")(r)
			assert.True(r.T, r.Sim.Snapshot().Guests[templateVMID].Template)
		},
	}
	deleteImage = Operation{
		Prepare: func(r *Run) {
			r.Complete(createImage)
			cloneByHand(r, templateVMID, 9950, lab.TemplatePool)
		},
		Kinds:     []Kind{Images},
		Begin:     func(r *Run) { r.Delete(r.Image(Storage)) },
		Done:      func(r *Run) error { return r.Gone(r.Image(Storage)) },
		WhileDown: func(r *Run) { takeIfFree(r, templateVMID, lab.TemplatePool) },
		Check:     holds(),
	}
	createMachine = Operation{
		Prepare: prepareCluster,
		Kinds:   []Kind{AddressPools, Machines},
		Begin:   func(r *Run) { r.CreateMachine(r.Machine("worker")) },
		Done:    func(r *Run) error { return r.Ready(r.Machine("worker")) },
		Check:   runsAs(machineVMID),
	}
	deleteMachine = Operation{
		Prepare: func(r *Run) {
			prepareCluster(r)
			r.Complete(createMachine)
			cloneByHand(r, machineVMID, machineVMID+1, r.Pool())
		},
		Kinds:     []Kind{AddressPools, Machines},
		Begin:     func(r *Run) { r.Delete(r.Machine("worker")) },
		Done:      func(r *Run) error { return r.Gone(r.Machine("worker")) },
		WhileDown: func(r *Run) { takeIfFree(r, machineVMID, r.Pool()) },
		Check:     holds("guest 9901", "volume fast:base-9901-disk-0"),
	}
)

func TestTenantCreation(t *testing.T)  { Sweep(t, createTenant) }
func TestTenantDeletion(t *testing.T)  { Sweep(t, deleteTenant) }
func TestHalfMadeTenant(t *testing.T)  { SweepUndo(t, createTenant, deleteTenant) }
func TestImageCreation(t *testing.T)   { Sweep(t, createImage) }
func TestImageDeletion(t *testing.T)   { Sweep(t, deleteImage) }
func TestHalfMadeImage(t *testing.T)   { SweepUndo(t, createImage, deleteImage) }
func TestMachineCreation(t *testing.T) { Sweep(t, createMachine) }
func TestMachineDeletion(t *testing.T) { Sweep(t, deleteMachine) }
func TestHalfMadeMachine(t *testing.T) { SweepUndo(t, createMachine, deleteMachine) }

// At this step there is the most to remove: a VM and an upload.
func TestHalfMadeMachineDeletion(t *testing.T) {
	op := deleteMachine
	op.Prepare = func(r *Run) {
		prepareCluster(r)
		r.StopBefore(createMachine, "POST", lab.VMPath(Host, machineVMID)+"/config")
	}
	Sweep(t, op)
}

// The machine goes on to another VMID, and leaves alone the VM that took the saved one.
func TestMachineCreationWithVMIDTaken(t *testing.T) {
	op := createMachine
	op.Prepare = func(r *Run) {
		prepareCluster(r)
		r.StopBefore(createMachine, "POST", lab.VMPath(Host, templateVMID)+"/clone")
		takeIfFree(r, machineVMID, r.Pool())
	}
	op.Begin, op.Check, op.Through = func(*Run) {}, runsAs(machineVMID+1), "/clone"
	Sweep(t, op)
}

// The VM that has the machine's VMID now is a copy of another machine's, and so has a stamp too.
func TestMachineDeletionWithVMIDTaken(t *testing.T) {
	op := deleteMachine
	op.Prepare = func(r *Run) {
		prepareCluster(r)
		r.Complete(createMachine)
		r.Complete(Operation{
			Kinds: createMachine.Kinds,
			Begin: func(r *Run) { r.CreateMachine(r.Machine("other")) },
			Done:  func(r *Run) error { return r.Ready(r.Machine("other")) },
		})
		r.DestroyVM(Host, machineVMID)
		cloneByHand(r, machineVMID+1, machineVMID, r.Pool())
	}
	op.Check = runsAs(machineVMID + 1)
	Sweep(t, op)
}

func after(op Operation) func(*Run) { return func(r *Run) { r.Complete(op) } }

func prepareCluster(r *Run) {
	r.Complete(createTenant)
	r.Complete(createImage)
	r.CreateCluster("main")
}

// cloneByHand copies a guest with its stamp, into a pool where Moorage's token could destroy it.
func cloneByHand(r *Run, source, vmid int, pool string) {
	r.Foreign(func() {
		r.Admin("POST", lab.VMPath(Host, source)+"/clone", "newid", strconv.Itoa(vmid), "pool", pool, "full", "1")
		r.Admin("POST", lab.VMPath(Host, vmid)+"/status/start")
	})
}

func takeIfFree(r *Run, vmid int, pool string) {
	if _, taken := r.Sim.Snapshot().Guests[vmid]; !taken {
		r.Foreign(func() { r.RunVM(Host, vmid, "pool", pool) })
	}
}

// holds checks that these are all of Moorage's guests, disks and uploads.
func holds(want ...string) func(*Run) {
	return func(r *Run) {
		var got []string
		for key := range r.Own() {
			if strings.HasPrefix(key, "guest ") || strings.HasPrefix(key, "volume ") {
				got = append(got, strings.TrimSuffix(key, " "+Host))
			}
		}
		assert.ElementsMatch(r.T, want, got)
	}
}

func runsAs(vmid int) func(*Run) {
	return func(r *Run) {
		disk := fmt.Sprintf("volume fast:vm-%d-disk-", vmid)
		holds("guest 9901", "volume fast:base-9901-disk-0", fmt.Sprint("guest ", vmid), disk+"0", disk+"1")(r)
		vm := r.Sim.Snapshot().Guests[vmid]
		require.True(r.T, vm.Running)
		assert.Equal(r.T, r.Pool(), vm.Pool)
		assert.Contains(r.T, vm.Config["scsi0"], "size=2G")
		assert.Contains(r.T, vm.Config["net0"], "bridge=vmbr1,tag=100")
	}
}

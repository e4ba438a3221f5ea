package crashsweep

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/resource"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/test/lab"
)

var (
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

// Its other steps are those of any machine.
func TestRichMachineConfiguration(t *testing.T) {
	op := createMachine
	op.Begin = func(r *Run) {
		machine := r.Machine("worker")
		machine.Spec.Firmware, machine.Spec.Tags, machine.Spec.DiskOptions.SSD = v1alpha1.FirmwareUEFI, []string{"b", "A"}, true
		machine.Spec.Disks = []v1alpha1.Disk{{Name: "etcd", Size: resource.MustParse("1Gi")}, {Name: "logs", Size: resource.MustParse("8Mi")}}
		r.CreateMachine(machine)
	}
	op.Only = "POST " + lab.VMPath(Host, machineVMID) + "/config"
	op.Check = func(r *Run) {
		const disk = "volume fast:vm-1002-disk-"
		holds("guest 9901", "volume fast:base-9901-disk-0", "guest 1002", disk+"0", disk+"1", disk+"2", disk+"3", disk+"4")(r)
	}
	Sweep(t, op)
}

func prepareCluster(r *Run) {
	r.Complete(createTenant)
	r.Complete(createImage)
	r.CreateCluster("main")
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

package crashsweep

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/api/resource"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/test/lab"
)

// These sweeps leave out the steps that all machines share.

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

var createHAMachine = Operation{
	Kinds: createMachine.Kinds,
	Begin: func(r *Run) {
		machine := r.Machine("worker")
		// The rule's name holds the start of the id.
		machine.Spec.HighAvailability, machine.Spec.ID = true, "0a0b0c0d-0000-4000-8000-000000000000"
		r.CreateMachine(machine)
	},
	Done: createMachine.Done,
}

func TestEnteringHA(t *testing.T) {
	op := createHAMachine
	op.Prepare, op.Only = prepareHA, "POST /cluster/ha/"
	op.Check = func(r *Run) {
		assert.ElementsMatch(r.T, []string{"vm:1001", "rule:moorage-1001-0a0b0c0d"}, slices.Collect(maps.Keys(r.Sim.Snapshot().HA)))
	}
	Sweep(t, op)
}

func TestLeavingHA(t *testing.T) {
	Sweep(t, Operation{
		Prepare: func(r *Run) {
			prepareHA(r)
			r.Complete(createHAMachine)
		},
		Kinds: deleteMachine.Kinds, Begin: deleteMachine.Begin, Done: deleteMachine.Done,
		Only:  "DELETE /cluster/ha/",
		Check: func(r *Run) { assert.Empty(r.T, r.Sim.Snapshot().HA) },
	})
}

func prepareHA(r *Run) {
	const storage = "shared"
	r.AllowHA()
	tenant, image := createTenant, createImage
	tenant.Begin = func(r *Run) {
		t := r.Tenant(storage)
		t.Spec.HighAvailability = true
		r.Create(t)
	}
	image.Begin = func(r *Run) { r.Create(r.Image(storage)) }
	r.Complete(tenant)
	r.Complete(image)
	r.CreateCluster("main")
}

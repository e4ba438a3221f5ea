package crashsweep

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"moorage.dev/moorage/api/v1alpha1"
)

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
	completeTenant(r, func(t *v1alpha1.ProxmoxTenantSpec) { t.Storages, t.HighAvailability = []string{storage}, true })
	image := createImage
	image.Begin = func(r *Run) { r.Create(r.Image(storage)) }
	r.Complete(image)
	r.CreateCluster("main")
}

package crashsweep

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/test/lab"
)

var (
	createVPC = Operation{
		Prepare: func(r *Run) {
			r.Complete(createTenant)
			r.Create(r.Zone("200-209"))
		},
		Kinds: []Kind{VPCs, Zones, AddressPools},
		Begin: func(r *Run) { r.Create(r.VPC("prod", "a", "b")) },
		Done:  func(r *Run) error { return r.Ready(r.VPC("prod")) },
		Check: mayUseVLANs("100", "200", "201"),
		Only:  "PUT /access/acl",
	}
	deleteVPC = Operation{
		Prepare: func(r *Run) {
			createVPC.Prepare(r)
			r.Complete(createVPC)
		},
		Kinds: createVPC.Kinds,
		Begin: func(r *Run) { r.Delete(r.VPC("prod")) },
		Done: func(r *Run) error {
			return errors.Join(r.Gone(r.VPC("prod")), r.Gone(r.Network("prod", "a")), r.Gone(r.Network("prod", "b")))
		},
		Check: mayUseVLANs("100"),
		Only:  "/access/acl",
	}
)

func TestVPCCreation(t *testing.T) { Sweep(t, createVPC) }
func TestVPCDeletion(t *testing.T) { Sweep(t, deleteVPC) }
func TestHalfMadeVPC(t *testing.T) { SweepUndo(t, createVPC, deleteVPC) }

func mayUseVLANs(want ...string) func(*Run) {
	return func(r *Run) {
		var got []string
		for _, acl := range r.Sim.Snapshot().ACLs {
			if vlan, ok := strings.CutPrefix(acl.Path, site.BridgesPath+"/vmbr1/"); ok {
				got = append(got, vlan)
			}
		}
		assert.ElementsMatch(r.T, slices.Concat(want, want), got, "the user's and the token's")
	}
}

// Wherever it is cut short, the VM does not run without its filter.
func TestFilteredMachineCreation(t *testing.T) {
	op := createMachine
	op.Prepare = func(r *Run) {
		completeTenant(r, func(t *v1alpha1.ProxmoxTenantSpec) { t.Networks[0].AddressFilter = true })
		r.Complete(createImage)
		r.CreateCluster("main")
	}
	op.Done = func(r *Run) error {
		if r.Sim.Snapshot().Guests[machineVMID].Running {
			assert.NoError(r.T, r.Filtered(lab.VMPath(Host, machineVMID), "198.51.100.10"))
		}
		return createMachine.Done(r)
	}
	op.Only, op.Check = "POST "+lab.VMPath(Host, machineVMID)+"/firewall/", func(r *Run) { assert.Contains(r.T, r.Sim.Snapshot().Guests[machineVMID].Config["net0"], "firewall=1") }
	Sweep(t, op)
}

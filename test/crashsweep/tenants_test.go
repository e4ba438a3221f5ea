package crashsweep

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"moorage.dev/moorage/api/v1alpha1"
)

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
)

func TestTenantCreation(t *testing.T) { Sweep(t, createTenant) }
func TestTenantDeletion(t *testing.T) { Sweep(t, deleteTenant) }
func TestHalfMadeTenant(t *testing.T) { SweepUndo(t, createTenant, deleteTenant) }

// completeTenant is createTenant, undisturbed, with a change to the grant.
func completeTenant(r *Run, change func(*v1alpha1.ProxmoxTenantSpec)) {
	op := createTenant
	op.Begin = func(r *Run) {
		tenant := r.Tenant(Storage)
		change(&tenant.Spec)
		r.Create(tenant)
	}
	r.Complete(op)
}

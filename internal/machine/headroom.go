package machine

import (
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// AwaitsQuota reports whether a machine was last refused for its tenant's quota.
func AwaitsQuota(machine *v1alpha1.ProxmoxMachine) bool {
	problem := condition.Of(machine)
	return problem != nil && problem.Reason == quotaExceededReason && machine.Spec.Placement == nil && machine.DeletionTimestamp.IsZero()
}

// Admits reports whether a tenant with this usage has the quota for one more machine, once those leaving have gone.
// It is a forecast: the machine's own controller decides.
func (u Usage) Admits(t *v1alpha1.ProxmoxTenant, machine *v1alpha1.ProxmoxMachine, leaving ...*v1alpha1.ProxmoxMachine) bool {
	var freed Usage
	for _, old := range leaving {
		if old.Spec.Placement != nil {
			freed.add(reservedBy(&old.Spec.MachineConfig, old.Spec.Placement))
		}
	}
	u.Guests -= freed.Guests
	u.Cores -= freed.Cores
	u.MemoryBytes -= freed.MemoryBytes
	u.DiskBytes -= freed.DiskBytes
	return checkQuota(t, u, needsOf(&machine.Spec.MachineConfig, machine.Spec.Storage, 0)) == nil
}

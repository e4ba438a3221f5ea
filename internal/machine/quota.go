package machine

import (
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

const quotaExceededReason = "QuotaExceeded"

// checkQuota refuses a machine that would take its tenant past a limit. used is that of the tenant's other machines.
func checkQuota(t *v1alpha1.ProxmoxTenant, used Usage, needs *v1alpha1.Reserved) error {
	var asked Usage
	asked.add(needs)
	var exceeded []string
	check := func(name string, limit, used, asked int64, show func(int64) string) {
		if used+asked > limit {
			exceeded = append(exceeded, fmt.Sprintf("%s: %s asked for, with %s of %s in use", name, show(asked), show(used), show(limit)))
		}
	}
	count := func(n int64) string { return strconv.FormatInt(n, 10) }
	size := func(n int64) string { return resource.NewQuantity(n, resource.BinarySI).String() }
	quota := t.Spec.Quota
	if quota.Guests != nil {
		check("guests", int64(*quota.Guests), used.Guests, asked.Guests, count)
	}
	if quota.Cores != nil {
		check("cores", int64(*quota.Cores), used.Cores, asked.Cores, count)
	}
	if quota.Memory != nil {
		check("memory", quota.Memory.Value(), used.MemoryBytes, asked.MemoryBytes, size)
	}
	if quota.Disk != nil {
		check("disk", quota.Disk.Value(), used.DiskBytes, asked.DiskBytes, size)
	}
	if exceeded == nil {
		return nil
	}
	return condition.Blocked(quotaExceededReason, "the quota of tenant %s is too small (%s); remove or shrink a machine, or ask the operator to raise spec.quota of the ProxmoxTenant",
		t.Name, strings.Join(exceeded, "; ")).Polled()
}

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

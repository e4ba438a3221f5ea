package doctor

import (
	"maps"
	"slices"
	"strings"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
)

func (v *visit) vmidRanges() {
	for _, t := range v.tenants {
		switch err := tenant.CheckClashes(t, v.site.Spec.Templates, v.exam.tenants.Items); {
		case err == nil:
		case condition.From(err).Reason == "VMIDOverlap":
			v.add(checkVMIDs, Failure, tenantNamed(t.Name).String(), err.Error(), v.moveRange(t))
		case strings.Contains(err.Error(), "spec.existing"):
			v.relay(checkPools, tenantNamed(t.Name), err)
		case t.Spec.Pool != "":
			v.add(checkPools, Failure, tenantNamed(t.Name).String(), err.Error(), v.deletion(tenantNamed(t.Name))...)
		}
	}
}

// moveRange proposes as many VMIDs as the tenant has, where no guest is and nobody else has been given or offered any.
func (v *visit) moveRange(t *v1alpha1.ProxmoxTenant) Step {
	const step = 100
	if _, ok := v.proposed[t.Name]; !ok {
		taken := append(slices.Collect(maps.Values(v.proposed)), v.site.Spec.Templates.VMIDs)
		for _, other := range v.tenants {
			taken = append(taken, other.Spec.VMIDs, other.Status.VMIDs)
		}
		count := min(t.Spec.VMIDs.Last-t.Spec.VMIDs.First, 1_000_000) + 1
		v.proposed[t.Name] = site.FreeRange(append(taken, v.inventory.GuestRanges()...), count, step)
	}
	return v.patch(tenantNamed(t.Name), set("/spec/vmids", v.proposed[t.Name]))
}

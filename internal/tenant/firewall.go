package tenant

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	ctrl "sigs.k8s.io/controller-runtime"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/site"
)

// reportFirewall warns when the tenant's address filters do nothing. That is no part of Ready, since its guests work.
func reportFirewall(ctx context.Context, s *site.Site, t *v1alpha1.ProxmoxTenant) {
	if !slices.ContainsFunc(t.Spec.Networks, func(n v1alpha1.TenantNetwork) bool { return n.AddressFilter }) {
		meta.RemoveStatusCondition(&t.Status.Conditions, v1alpha1.AddressFilterCondition)
		return
	}
	firewall, err := s.Auditor.DatacenterFirewall(ctx)
	switch {
	case err != nil:
	case firewall.Enable == 0:
		err = condition.Blocked("FirewallOff", "the datacenter's firewall is off, so addressFilter does nothing; check that its rules let you and Moorage reach the hosts, and run: %s",
			site.Command("pvesh", "set", "/cluster/firewall/options", "--enable", "1"))
	case firewall.EBTables == "0":
		err = condition.Blocked("FirewallOff", "the datacenter's firewall has ebtables off, so a guest can still answer ARP for any address; run: %s",
			site.Command("pvesh", "set", "/cluster/firewall/options", "--ebtables", "1"))
	}
	if condition.Set(t, v1alpha1.AddressFilterCondition, site.Explain(err)) && err != nil {
		ctrl.LoggerFrom(ctx).Info("Address filters are not in force", "message", err.Error())
	}
}

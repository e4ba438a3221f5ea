package doctor

import (
	"context"
	"slices"
	"strings"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
)

// preparation checks the roles, the group, the template pool and the import storage that a site's tenants share.
func (v *visit) preparation(ctx context.Context) {
	if pool := v.site.Spec.Templates.Pool; !v.hasOperator() {
		if !v.inventory.Pools[pool] {
			v.add(checkPools, Failure, v.String(), "there is no template pool "+pool, onProxmox("pveum", "pool", "add", pool))
		}
		return
	}
	v.importStorage(v.site.Spec.Templates.ImportStorage, v.inventory.HostNames(), false)
	steps, err := site.Preparation(ctx, v.auditor, v.site.Spec.Templates)
	if err != nil && condition.From(err).Reason != "StorageUnusable" { // importStorage has the command for that.
		v.relay(checkPools, v.object, err)
	}
	for _, step := range steps {
		check := checkPrivileges
		if strings.HasPrefix(step.Command, "pvesm") {
			check = checkStorage
		} else if strings.HasPrefix(step.Command, "pveum pool") {
			check = checkPools
		}
		v.add(check, Failure, v.String(), "Proxmox is not prepared: "+step.Summary, commandsOf([]site.Step{step})...)
	}
}

// tenantAccess checks the pool, user, seed storage and token of each tenant that has been given them.
func (v *visit) tenantAccess(ctx context.Context, operator *proxmox.Client) {
	s := &site.Site{Object: v.site, Operator: operator, Auditor: v.auditor}
	if v.grantsHA() {
		if err := s.CheckHA(ctx); err != nil {
			v.relay(checkPrivileges, v.object, err)
		}
	}
	for _, t := range v.tenants {
		o := tenantNamed(t.Name)
		if !v.lookedAt(o, t) {
			continue
		}
		steps, err := tenant.Missing(ctx, s, t)
		if err != nil {
			v.relay(checkPools, o, err)
			continue
		}
		given := t.Spec.Existing != nil
		if t.Status.TokenID == "" && !given {
			continue
		}
		for _, step := range steps {
			v.add(checkPools, Failure, o.String(), "Proxmox lacks something of the tenant's: "+step.Summary, commandsOf([]site.Step{step})...)
		}
		expected, err := tenant.Expect(ctx, v.API, s, t)
		if err != nil {
			v.cannot(checkPrivileges, o.String(), err)
			continue
		}
		v.importStorage(expected.SeedStorage, v.hostsOf(t), true)
		// While a grant is refused, the token has not been given all of it.
		if !condition.BlockedAsIs(t) || slices.Contains([]string{site.MissingPrivilegeReason, site.NoTokenReason, site.TokenRefusedReason}, condition.Of(t).Reason) {
			v.token(ctx, duty{secret: expected.TokenSecret, rights: expected.Rights, tenant: t.Name, given: given})
		}
	}
}

func (v *visit) grantsHA() bool {
	return slices.ContainsFunc(v.tenants, func(t *v1alpha1.ProxmoxTenant) bool { return t.Spec.HighAvailability })
}

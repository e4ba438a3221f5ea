package doctor

import (
	"context"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/proxmox"
)

// visit is the check of one site. Each stage runs only if those before it left a view that can be trusted.
type visit struct {
	*exam
	object
	site *v1alpha1.ProxmoxSite
	// The site's own tenants, images and zones.
	tenants []*v1alpha1.ProxmoxTenant
	images  []*v1alpha1.ProxmoxImage
	zones   []*v1alpha1.ProxmoxNetworkZone

	connection *proxmox.Connection
	auditor    *proxmox.Client
	*survey
	accounts []proxmox.User
	acls     []proxmox.ACL
	roles    map[string][]string
	// proposed are the VMIDs that fixes have offered to tenants.
	proposed map[string]v1alpha1.VMIDRange
	// offered are the roles that a fix has made or completed.
	offered []string
}

func (e *exam) visit(s *v1alpha1.ProxmoxSite) *visit {
	return &visit{
		exam: e, object: object{"ProxmoxSite", s.Name}, site: s, proposed: map[string]v1alpha1.VMIDRange{},
		tenants: where(e.tenants.Items, func(t *v1alpha1.ProxmoxTenant) bool { return t.Spec.Site == s.Name }),
		images:  where(e.images.Items, func(i *v1alpha1.ProxmoxImage) bool { return i.Spec.Site == s.Name }),
		zones:   where(e.zones.Items, func(z *v1alpha1.ProxmoxNetworkZone) bool { return z.Spec.Site == s.Name }),
	}
}

func where[T any](items []T, keep func(*T) bool) (kept []*T) {
	for i := range items {
		if keep(&items[i]) {
			kept = append(kept, &items[i])
		}
	}
	return kept
}

func (v *visit) run(ctx context.Context) {
	if v.enter(ctx) {
		v.inside(ctx)
	}
	v.ports(ctx)
}

func (v *visit) inside(ctx context.Context) {
	if v.survey = v.takeSurvey(ctx, v.auditor, v.String()); v.survey == nil {
		return
	}
	v.preparation(ctx)
	if operator := v.siteTokens(ctx); operator != nil && v.lookedAt(v.object, v.site) {
		v.tenantAccess(ctx, operator)
	}
	v.storages()
	v.networks()
	v.firewall(ctx)
	v.guests(ctx)
	v.bootImages()
	v.vmidRanges()
	v.addresses(ctx)
	v.conditions()
}

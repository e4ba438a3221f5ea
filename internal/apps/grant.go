package apps

import (
	"cmp"
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/tenant"
)

// grant is what the operator gave a namespace.
type grant struct {
	tenant v1alpha1.ProxmoxTenant
	site   v1alpha1.ProxmoxSite
}

// readGrant fails only if the tenant or its site is missing. Their specs hold whether or not Proxmox answers.
func readGrant(ctx context.Context, c client.Reader, namespace string) (*grant, error) {
	var g grant
	err := c.Get(ctx, client.ObjectKey{Name: namespace}, &g.tenant)
	if apierrors.IsNotFound(err) {
		return nil, condition.Blocked("TenantMissing",
			"namespace %s has no grant; ask the operator for a ProxmoxTenant of that name, or use a namespace that has one", namespace)
	}
	if err != nil {
		return nil, err
	}
	err = c.Get(ctx, client.ObjectKey{Name: g.tenant.Spec.Site}, &g.site)
	if apierrors.IsNotFound(err) {
		return nil, condition.Blocked("SiteMissing",
			"ProxmoxSite %s, which ProxmoxTenant %s names, does not exist; ask the operator to create it", g.tenant.Spec.Site, namespace)
	}
	return &g, err
}

func (g *grant) problem() error {
	return worst(condition.Needs("ProxmoxSite", &g.site), condition.Needs("ProxmoxTenant", &g.tenant))
}

func (g *grant) checkPool(name string) error {
	granted := cmp.Or(g.tenant.Spec.Pool, tenant.DefaultPool(g.tenant.Name))
	if name != "" && name != granted {
		return condition.Blocked("NotGranted", "proxmox.pool %q is not this namespace's Proxmox pool; set it to %s, or remove it", name, granted)
	}
	return nil
}

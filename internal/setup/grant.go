package setup

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
)

// CompleteTenant puts a further tenant on a site, with free VMIDs unless it names some.
// It lets a tenant that has never worked be corrected, and no other be replaced.
func CompleteTenant(ctx context.Context, c client.Reader, site *v1alpha1.ProxmoxSite, tenant *v1alpha1.ProxmoxTenant) error {
	tenant.Spec.Site = site.Name
	var tenants v1alpha1.ProxmoxTenantList
	if err := c.List(ctx, &tenants); err != nil {
		return err
	}
	taken := []v1alpha1.VMIDRange{site.Spec.Templates.VMIDs}
	for _, other := range tenants.Items {
		switch {
		case other.Name == tenant.Name && other.Status.TokenID != "":
			return fmt.Errorf("tenant %s exists; change its ProxmoxTenant with `moorage apply`, or run `moorage tenant kubeconfig %[1]s`", tenant.Name)
		case other.Name != tenant.Name && other.Spec.Site == site.Name:
			taken = append(taken, other.Spec.VMIDs)
		}
	}
	if tenant.Spec.VMIDs == (v1alpha1.VMIDRange{}) {
		tenant.Spec.VMIDs = freeBlock(taken)
	}
	return nil
}

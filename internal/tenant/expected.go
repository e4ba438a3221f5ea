package tenant

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/site"
)

// Expected is what a tenant must have in Proxmox, for those who check it without changing anything.
type Expected struct {
	TokenSecret, SeedStorage string
	Rights                   []site.Right
}

// Expect returns what the tenant's controller works towards.
func Expect(ctx context.Context, reader client.Reader, s *site.Site, t *v1alpha1.ProxmoxTenant) (expected Expected, err error) {
	var zoned []v1alpha1.TenantNetwork
	if t.Spec.Existing == nil {
		zoned, err = zonedNetworks(ctx, reader, t)
	}
	return Expected{TokenSecret: TokenSecret(t), SeedStorage: seedStorageOf(t), Rights: rights(s, t, zoned)}, err
}

// Missing returns the steps that would make a tenant's pool, user and seed storage, or why they cannot be taken.
func Missing(ctx context.Context, s *site.Site, t *v1alpha1.ProxmoxTenant) ([]site.Step, error) {
	if t.Spec.Existing != nil {
		return nil, findExisting(ctx, s, t)
	}
	a, err := readAccess(ctx, s, t)
	if err != nil {
		return nil, err
	}
	return a.creation()
}

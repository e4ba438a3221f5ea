package tenant

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/site"
)

// checkExisting stands in for ensureAccess where the pool, the token and the seed storage are the administrator's.
// It only reads.
func (r *Reconciler) checkExisting(ctx context.Context, s *site.Site, t *v1alpha1.ProxmoxTenant) error {
	// This comes first, so that nobody is told to give the seed storage's rights on one that holds anything else.
	if err := findExisting(ctx, s, t); err != nil {
		return err
	}
	token, err := site.ReadToken(ctx, r.APIReader, TokenSecret(t))
	if err != nil {
		return err
	}
	t.Status.TokenID = token.ID()
	return site.CheckGivenRights(ctx, s.As(token), rights(s, t, nil))
}

func findExisting(ctx context.Context, s *site.Site, t *v1alpha1.ProxmoxTenant) error {
	pool, err := find(ctx, s.Auditor.Pools, func(p proxmox.Pool) bool { return p.ID == t.Spec.Pool })
	if err != nil {
		return err
	}
	if pool == nil {
		return condition.Blocked("PoolNotFound", "there is no pool %s; make the tenant again with another spec.pool, or run on a host: %s",
			t.Spec.Pool, site.Command("pveum", "pool", "add", t.Spec.Pool)).Polled()
	}
	id := seedStorageOf(t)
	switch seed, err := find(ctx, s.Auditor.Storages, func(st proxmox.Storage) bool { return st.ID == id }); {
	case err != nil:
		return err
	case seed == nil:
		return condition.Blocked("StorageNotFound", "there is no storage %s; correct spec.existing.seedStorage, or run on a host: %s",
			id, site.ImportStorageStep(nil, id, site.HostDirectory+"/"+id).Command).Polled()
	case !slices.Equal(seed.Content.List(), []string{"import"}):
		return condition.Blocked("StorageUnusable", "the tenant's token must be able to delete anything on its seed storage, and %s has the content types %s; name one with import alone in spec.existing.seedStorage",
			id, condition.List(seed.Content.List())).Polled()
	}
	return nil
}

// TakesZones refuses a tenant whose rights Moorage does not keep: its token would go on reaching a VLAN that the zone
// has passed on to another tenant.
func TakesZones(t *v1alpha1.ProxmoxTenant) error {
	if t.Spec.Existing == nil {
		return nil
	}
	return condition.Blocked("NotGranted", "tenant %s has spec.existing, so Moorage does not change its rights, and zones give it no VLAN; use its spec.networks", t.Name)
}

// openIfMade returns a tenant's site, or nil if Moorage has made nothing there for the tenant.
func openIfMade(ctx context.Context, live client.Reader, sites *site.Registry, t *v1alpha1.ProxmoxTenant) (*site.Site, error) {
	if t.Spec.Existing != nil {
		return nil, nil
	}
	s, err := sites.OpenForCleanup(ctx, t.Spec.Site)
	if s == nil || s.HasOperator() || t.Status.TokenID != "" {
		return s, err
	}
	// A restore drops the status, so the Secret tells whether the site had an operator's token once.
	if _, err = site.ReadToken(ctx, live, TokenSecret(t)); err != nil && condition.From(err).Reason == site.NoTokenReason {
		return nil, nil
	}
	return s, err
}

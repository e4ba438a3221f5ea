package volume

import (
	"context"
	"math"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// unmadeLimit is how many of a tenant's entries may wait for their disks. Its VMIDs bound the others.
const unmadeLimit = 256

// Admit refuses a new entry that would pass a limit. It is meant for a cache, so that a request that is repeated in
// vain costs the management API nothing. The last word on quotas is the controller's.
func Admit(ctx context.Context, reader client.Reader, t *v1alpha1.ProxmoxTenant, e Entry) error {
	entries, err := List(ctx, reader, client.InNamespace(t.Name), client.UnsafeDisableDeepCopy)
	if err != nil {
		return err
	}
	if unmade := slices.DeleteFunc(entries, func(e Entry) bool { return e.Ledger().Made() }); len(unmade) >= unmadeLimit {
		return condition.Blocked("TooManyPending", "tenant %s has %d volumes and snapshots waiting to be made, which is the most; this one follows once some are made or deleted",
			t.Name, unmadeLimit)
	}
	return WithinQuota(ctx, reader, t, e.Ledger(), RoundUp(e.Ledger().SizeBytes))
}

// WithinQuota refuses a size for an entry that would pass one of the tenant's quotas.
func WithinQuota(ctx context.Context, reader client.Reader, t *v1alpha1.ProxmoxTenant, spec *v1alpha1.LedgerSpec, bytes int64) error {
	more := bytes - spec.ReservedBytes
	if more <= 0 || len(t.Spec.VolumeQuotas) == 0 {
		return nil
	}
	left, quota, err := QuotaLeft(ctx, reader, t, spec.Storage)
	if err != nil || more <= left {
		return err
	}
	scope := "all storages"
	if quota.Storage != "" {
		scope = "storage " + quota.Storage
	}
	return condition.Blocked(QuotaExceededReason, "%s more would pass tenant %s's quota of %s on %s, of which %s is left; delete volumes or snapshots, retained ones included, or ask the operator to raise spec.volumeQuotas",
		quantity(more), t.Name, &quota.Size, scope, quantity(left)).Polled()
}

// reserve counts a size against the tenant's quotas. Requests pass one at a time, and each sees all before it.
func (p *pass) reserve(ctx context.Context, bytes int64) error {
	spec, t := p.spec(), p.grant.Tenant
	if bytes <= spec.ReservedBytes {
		return nil
	}
	if len(t.Spec.VolumeQuotas) > 0 {
		unlock, err := p.locks.take(ctx, "quota/"+t.Name)
		if err != nil {
			return err
		}
		defer unlock()
		// The cache may refuse, and only the API server may grant.
		for _, reader := range []client.Reader{p.Client, p.APIReader} {
			if err := WithinQuota(ctx, reader, t, spec, bytes); err != nil {
				return err
			}
		}
	}
	return p.save(ctx, func() { spec.ReservedBytes = bytes })
}

func quantity(bytes int64) *resource.Quantity { return resource.NewQuantity(bytes, resource.BinarySI) }

// QuotaLeft returns how much more a tenant may have on a storage, and the quota that says so. Without one there is no limit.
func QuotaLeft(ctx context.Context, reader client.Reader, t *v1alpha1.ProxmoxTenant, storage string) (left int64, tightest v1alpha1.VolumeQuota, err error) {
	entries, err := List(ctx, reader, client.InNamespace(t.Name), client.UnsafeDisableDeepCopy)
	if err != nil {
		return 0, tightest, err
	}
	used := map[string]int64{}
	for _, e := range entries {
		used[""] += e.Ledger().ReservedBytes
		used[e.Ledger().Storage] += e.Ledger().ReservedBytes
	}
	left = math.MaxInt64
	for _, quota := range t.Spec.VolumeQuotas {
		if room := max(quota.Size.Value()-used[quota.Storage], 0); (quota.Storage == "" || quota.Storage == storage) && room < left {
			left, tightest = room, *quota.DeepCopy()
		}
	}
	return left, tightest, nil
}

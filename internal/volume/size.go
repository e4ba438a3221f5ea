package volume

import (
	"context"
	"math"

	"k8s.io/apimachinery/pkg/api/resource"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
)

// keepSize grows a volume: through its worker while it is attached, so that the guest learns of it.
func (p *pass) keepSize(ctx context.Context, v *v1alpha1.ProxmoxVolume) error {
	if p.deleting() || min(v.Status.SizeBytes, v.Spec.ReservedBytes) >= v.Spec.SizeBytes {
		return nil
	}
	bytes := RoundUp(v.Spec.SizeBytes)
	err := p.reserve(ctx, bytes)
	switch a := v.Spec.Attachment; {
	case err != nil, v.Status.SizeBytes >= bytes: // The storage may have rounded up that far.
	case a == nil:
		err = p.work(ctx, func(h *guest.Holder) error { return h.Grow(ctx, bytes) })
	case a.State != v1alpha1.Attached:
		err = condition.Blocked("AttachmentUnsettled", "the volume grows once it is either attached to machine %s or detached from it", a.Machine).Polled()
	default:
		err = p.withWorker(ctx, *a, func(_ string, drives *guest.Drives) error {
			if drives == nil {
				return condition.Waiting("Vanished", "machine %s is gone", a.Machine).Polled()
			}
			return drives.Grow(ctx, asDrive(v), bytes)
		})
	}
	if err != nil {
		return err
	}
	if v.Status.SizeBytes = max(v.Status.SizeBytes, bytes); v.Status.SizeBytes < v.Spec.SizeBytes {
		return condition.Waiting("Growing", "the volume was asked to grow again").Polled()
	}
	return nil
}

// reserve counts a size against the tenant's quotas. Requests pass one at a time, and each sees all before it.
func (p *pass) reserve(ctx context.Context, bytes int64) error {
	spec, t := p.spec(), p.grant.Tenant
	more := bytes - spec.ReservedBytes
	if more <= 0 {
		return nil
	}
	if len(t.Spec.VolumeQuotas) > 0 {
		unlock, err := p.locks.take(ctx, "quota/"+t.Name)
		if err != nil {
			return err
		}
		defer unlock()
		left, quota, err := QuotaLeft(ctx, p.APIReader, t, spec.Storage)
		if err != nil {
			return err
		}
		if more > left {
			scope := "all storages"
			if quota.Storage != "" {
				scope = "storage " + quota.Storage
			}
			return condition.Blocked(QuotaExceededReason, "%s more would pass tenant %s's quota of %s on %s, of which %s is left; delete volumes or snapshots, retained ones included, or ask the operator to raise spec.volumeQuotas",
				quantity(more), t.Name, &quota.Size, scope, quantity(left)).Polled()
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

package volume

import (
	"context"
	"fmt"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
)

// keepSize grows a volume: through its worker while it is attached, so that the guest learns of it.
func (p *pass) keepSize(ctx context.Context, v *v1alpha1.ProxmoxVolume) error {
	if err := p.withdraw(ctx, v); err != nil {
		return err
	}
	if p.deleting() || min(v.Status.SizeBytes, v.Spec.ReservedBytes) >= v.Spec.SizeBytes {
		return nil
	}
	bytes := RoundUp(v.Spec.SizeBytes)
	err := p.grant.Site.CheckWiped(ctx, p.inventory, p.storage())
	if err == nil {
		err = p.reserve(ctx, bytes)
	}
	switch a := v.Spec.Attachment; {
	case err != nil, v.Status.SizeBytes >= bytes: // The storage may have rounded up that far.
	case a == nil:
		err = p.work(ctx, func(h *guest.Holder) error { return h.Grow(ctx, bytes) })
	case a.State != v1alpha1.Attached:
		err = condition.Blocked("AttachmentUnsettled", "the volume grows once it is either attached to machine %s or detached from it", a.Machine).Polled()
	default:
		err = p.withLiveWorker(ctx, *a, func(drives *guest.Drives) error {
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

// withdraw gives back the quota of a growth that is no longer asked for, as far as the disk has not grown after all.
func (p *pass) withdraw(ctx context.Context, v *v1alpha1.ProxmoxVolume) error {
	wanted := RoundUp(v.Spec.SizeBytes)
	if p.deleting() || v.Spec.ReservedBytes <= max(wanted, v.Status.SizeBytes) {
		return nil
	}
	has, err := p.measure(ctx, v)
	if err != nil {
		return err
	}
	v.Status.SizeBytes = max(v.Status.SizeBytes, has)
	return p.save(ctx, func() { v.Spec.ReservedBytes = min(v.Spec.ReservedBytes, max(wanted, has)) })
}

// measure asks the storage, once no resize runs: one that fails halfway leaves the old size in the configuration.
func (p *pass) measure(ctx context.Context, v *v1alpha1.ProxmoxVolume) (int64, error) {
	g, err := p.guest(Kind, v.Name, v.Spec.ID, v.Spec.Holder.VMID, v.Spec.Holder.Host)
	if a := v.Spec.Attachment; a != nil {
		g, err = p.guest(machineKind, a.Machine, a.Node, a.VMID, a.Host)
	}
	if err != nil {
		return 0, err
	}
	if err := g.Settle(ctx); err != nil {
		return 0, err
	}
	disks, err := g.API.Volumes(ctx, g.Host, p.storage())
	if err != nil {
		return 0, err
	}
	for _, disk := range disks {
		if disk.ID == v.Spec.Holder.Disk {
			return int64(disk.Size), nil
		}
	}
	return 0, fmt.Errorf("host %s does not list disk %s, so its size is not known", g.Host, v.Spec.Holder.Disk)
}

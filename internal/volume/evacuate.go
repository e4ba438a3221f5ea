package volume

import (
	"context"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/site"
)

// evacuate returns nil if the holder is on no host under maintenance, or once it has left.
func (p *pass) evacuate(ctx context.Context) error {
	from := p.spec().Holder.Host
	if !p.grant.Site.Object.Closed(from) {
		return nil
	}
	if !p.inventory.Hosts[from].Online {
		if p.shared() {
			return condition.Blocked(hostUnreachableReason, "the holder waits for host %s; the disk is on shared storage, so a volume can still be attached", from)
		}
		return condition.Blocked(hostUnreachableReason, "the disk is on storage %s of host %s, and waits for it", p.storage(), from)
	}
	if err := site.RecentMigrationFailure(p.entry); err != nil {
		return err
	}
	target, err := p.refuge()
	if err != nil {
		return err
	}
	move := (*guest.Holder).MoveShared
	if !p.shared() {
		if a := AttachmentOf(p.entry); a != nil {
			return condition.Waiting(WaitingForDetachReason, "the disk is host-local, and moves once machine %s has let go of it", a.Machine)
		}
		move = (*guest.Holder).Move
	}
	err = p.work(ctx, func(h *guest.Holder) error {
		if h.Host != from {
			return nil // The look before the work has found that it left.
		}
		return site.ExplainMigration(move(h, ctx, target), h.Stamp.VMID, from, target)
	})
	if err == nil && p.grant.Site.Object.Closed(p.spec().Holder.Host) {
		return condition.Waiting("Migrating", "the holder has gone to another host under maintenance").Polled()
	}
	return err
}

// refuge chooses an open host for a holder that exists.
func (p *pass) refuge() (string, error) {
	var unfit []string
	for _, host := range p.spread() {
		storage, why := p.storageOn(host), p.unfit(host)
		switch {
		case p.grant.Site.Object.Closed(host):
			unfit = append(unfit, host+" is under maintenance")
		case why != "":
			unfit = append(unfit, host+" "+why)
		// The copy may well take its full size on a thin storage too.
		case !storage.Shared && storage.CapacityBytes > 0 && storage.FreeBytes < p.spec().ReservedBytes:
			unfit = append(unfit, host+" "+noRoom)
		default:
			return host, nil
		}
	}
	return "", condition.Blocked(NoStorageReason, "no other host can take a disk on storage %s: %s", p.storage(), condition.List(unfit)).Polled()
}

// keepEvacuation is the part of a pass that is about hosts under maintenance.
func (p *pass) keepEvacuation(ctx context.Context) error {
	if err := p.discardFormerHolders(ctx); err != nil && !hasReason(err, v1alpha1.HostFencedReason) {
		return err
	}
	return p.evacuate(ctx)
}

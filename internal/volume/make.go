package volume

import (
	"context"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/guest"
	"moorage.dev/moorage/internal/tenant"
)

// make takes an entry from nothing, or from wherever an earlier attempt stopped, to a holder at rest.
func (p *pass) make(ctx context.Context) error {
	state := guest.Absent
	if p.spec().Holder != nil {
		var err error
		if state, err = p.resume(ctx); err != nil || state == guest.Ours {
			return err
		}
	}
	if err := condition.Needs(tenant.Kind, p.grant.Tenant); err != nil {
		return err
	}
	if err := p.grant.Check(tenant.Use{Storage: p.spec().Storage}); err != nil {
		return err
	}
	if err := p.grant.Site.CheckWiped(ctx, p.inventory, p.storage()); err != nil {
		return err
	}
	if p.spec().Source != nil {
		return p.copy(ctx, state == guest.Foreign)
	}
	if v, ok := p.entry.(*v1alpha1.ProxmoxVolume); ok && v.Spec.ImportFrom != "" {
		return p.importDisk(ctx, v.Spec.ImportFrom, state == guest.Foreign)
	}
	host, err := p.chooseHost(p.spec().Hosts)
	if err != nil {
		return err
	}
	// Without a quota to ask, the reservation is saved with the placement.
	if len(p.grant.Tenant.Spec.VolumeQuotas) > 0 {
		if err := p.reserve(ctx, RoundUp(p.spec().SizeBytes)); err != nil {
			return err
		}
	}
	h, err := p.place(ctx, host, state == guest.Foreign)
	if err != nil {
		return err
	}
	if err := h.Create(ctx, RoundUp(p.spec().SizeBytes)); err != nil {
		return err
	}
	return p.rest(ctx, h)
}

// resume finds out what an earlier attempt left under the saved VMID, and finishes it if it is ours.
func (p *pass) resume(ctx context.Context) (guest.State, error) {
	h, err := p.holder()
	if err != nil {
		return 0, err
	}
	if err := h.Settle(ctx); err != nil {
		return 0, err
	}
	state, holding, err := h.Look(ctx)
	switch {
	case err != nil || state != guest.Ours:
		return state, err
	case holding.Locked():
		return 0, condition.Waiting("Locked", "holder VM %d is locked, so its disk may be incomplete; if no task is running for it, unlock and destroy it", h.Stamp.VMID).Polled()
	case holding.Disk == "":
		return guest.Absent, h.Destroy(ctx)
	}
	return state, p.rest(ctx, h)
}

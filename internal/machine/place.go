package machine

import (
	"cmp"
	"context"
	"reflect"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// place decides on a host and a VMID, and saves them. The machine must have no VM. A saved placement is checked like a
// new one, since it may be old, or written by the machine's author.
func (p *pass) place(ctx context.Context, r request, vmidLost bool) error {
	hosts, err := p.surveyOpen(ctx, r)
	if err != nil {
		return err
	}
	t, saved := p.grant.Tenant, p.machine.Spec.Placement
	taken, err := p.grant.Site.TakenVMIDs(ctx, r.inventory, t.Spec.Storages)
	if err != nil {
		return err
	}
	if vmidLost {
		taken[int(saved.VMID)] = true
	}
	err = p.admit(ctx, r.needs, func(others []reservation) (*v1alpha1.Placement, error) {
		for _, other := range others {
			taken[int(other.vmid)] = true
		}
		if saved != nil && !taken[int(saved.VMID)] && r.stillMetBy(saved) && hosts.fits(saved.Host, r) {
			kept := saved.DeepCopy()
			kept.Template = r.template(kept.Host)
			return kept, nil
		}
		return p.choose(ctx, r, hosts, others, taken)
	})
	// What a refused machine goes on holding could keep out another that fits.
	if saved != nil && err != nil && condition.From(err).Reason == quotaExceededReason {
		p.placer.forget(p.machine)
		return cmp.Or(p.save(ctx, func() { p.machine.Spec.Placement = nil }), err)
	}
	if err != nil || saved != nil && saved.VMID == p.machine.Spec.Placement.VMID {
		return err
	}
	return p.Sites.VMIDs.Note(ctx, p.Client, t)
}

func (r request) stillMetBy(saved *v1alpha1.Placement) bool {
	had := reservedBy(r.config, saved)
	return r.vmids.Contains(saved.VMID) && saved.Image == r.source.Name() && saved.Storage == r.storage &&
		had.Cores == r.needs.Cores && had.MemoryMiB == r.needs.MemoryMiB && reflect.DeepEqual(had.Devices, r.needs.Devices)
}

func (p *pass) choose(ctx context.Context, r request, hosts *survey, others []reservation, taken map[int]bool) (*v1alpha1.Placement, error) {
	host, err := p.placeNearVolumes(ctx, policyOf(p.grant.Site.Object.Spec.Scheduling), hosts.loaded(p.moves.applyTo(others)), r.forScheduler(groupOf(p.machine)), r.inventory)
	if err != nil {
		return nil, condition.Blocked("Unschedulable", "%v", err).Polled()
	}
	placement := &v1alpha1.Placement{Host: host, Storage: r.storage, Image: r.source.Name(), Template: r.template(host)}
	// An unanswered clone that runs late then collides with the next one, and leaves no second VM.
	if saved := p.machine.Spec.Placement; saved != nil && !taken[int(saved.VMID)] && r.vmids.Contains(saved.VMID) {
		placement.VMID = saved.VMID
		return placement, nil
	}
	placement.VMID, err = p.Sites.VMIDs.NextWithin(ctx, p.Client, p.grant.Tenant, r.vmids, p.machine.Spec.ID, taken)
	return placement, err
}

// readmit holds to the quota a machine that was edited between its clone and its start.
func (p *pass) readmit(ctx context.Context) error {
	config, saved := &p.machine.Spec.MachineConfig, p.machine.Spec.Placement
	had := reservedBy(config, saved)
	needs := needsOf(config, saved.Storage, had.ImageMiB*mebibyte)
	if needs.HighAvailability && !had.HighAvailability {
		return invalid("highAvailability was set after VM %d was placed and cloned; unset it, or replace the machine", saved.VMID)
	}
	// What an earlier attempt made stays.
	needs.HighAvailability = had.HighAvailability
	for storage, size := range had.DiskMiB {
		needs.DiskMiB[storage] = max(needs.DiskMiB[storage], size)
	}
	if reflect.DeepEqual(needs, saved.Reserved) {
		return nil
	}
	return p.admit(ctx, needs, func([]reservation) (*v1alpha1.Placement, error) { return saved.DeepCopy(), nil })
}

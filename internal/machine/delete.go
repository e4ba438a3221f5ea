package machine

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/condition"
)

// destroy returns nil once the VM is proven gone and its addresses are given back, in that order.
func (p *pass) destroy(ctx context.Context) error {
	spec := p.machine.Spec
	if p.mayHaveVM() {
		if err := p.openGrant(ctx); err != nil {
			return err
		}
		var err error
		if spec.ProviderID == "" && !stripped(p.machine) {
			err = p.guest().Abandon(ctx)
		} else {
			err = p.guest().Destroy(ctx)
		}
		if err != nil {
			return err
		}
	}
	return p.eachClaim(ctx, p.releaseClaim)
}

func (p *pass) release(ctx context.Context) error {
	p.placer.forget(p.machine)
	p.Sites.VMIDs.Forget(p.machine.Spec.ID)
	p.sightings.Forget(p.machine.Spec.ID)
	if p.machine.Spec.Placement != nil {
		p.moves.forget(p.mover())
	}
	return condition.Release(ctx, p.Client, p.machine)
}

// deleteSelf ends a retired machine that keeps nothing.
func (p *pass) deleteSelf(ctx context.Context) error {
	// Without the finalizer, which a restore may have dropped, the guest would stay.
	if err := condition.Hold(ctx, p.Client, p.machine); err != nil {
		return err
	}
	if err := p.Client.Delete(ctx, p.machine, client.Preconditions{ResourceVersion: new(p.machine.ResourceVersion)}); err != nil {
		return err
	}
	return condition.Waiting("Deleting", "being deleted")
}

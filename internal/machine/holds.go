package machine

import (
	"cmp"
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/retry"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/ipam"
)

// createClaim takes the claim back if the machine has gone. The API server removes an object at once if a deletion read
// it just before it got its finalizer, and nobody would then lift the claim's.
func (p *pass) createClaim(ctx context.Context, claim *ipamv1.IPAddressClaim) error {
	if err := p.Client.Create(ctx, claim); err != nil {
		return client.IgnoreAlreadyExists(err)
	}
	err := p.APIReader.Get(ctx, client.ObjectKeyFromObject(p.machine), &v1alpha1.ProxmoxMachine{})
	if !apierrors.IsNotFound(err) || p.mayHaveVM() {
		return err
	}
	// No reconcile follows that could try again after the pool's own write.
	return cmp.Or(retry.RetryOnConflict(retry.DefaultBackoff, func() error { return p.eachClaim(ctx, p.releaseClaim) }), err)
}

// holdAddress keeps an address allocated if someone deletes its claim. An AddressPool heeds the claim's finalizer.
// Another provider deletes the IPAddress regardless, so that is held too.
func (p *pass) holdAddress(ctx context.Context, claim *ipamv1.IPAddressClaim, address *ipamv1.IPAddress) error {
	held := []client.Object{claim}
	if !ipam.IsAddressPool(claim.Spec.PoolRef) {
		held = append(held, address)
	}
	for _, object := range held {
		if object.GetDeletionTimestamp().IsZero() {
			if err := p.changeHold(ctx, object, controllerutil.AddFinalizer); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *pass) changeHold(ctx context.Context, object client.Object, change func(client.Object, string) bool) error {
	return client.IgnoreNotFound(condition.Save(ctx, p.Client, object, func() { change(object, v1alpha1.AddressInUseFinalizer) }))
}

// unhold lets go of the IPAddress first, since the claim is how it is found.
func (p *pass) unhold(ctx context.Context, claim *ipamv1.IPAddressClaim) error {
	if !ipam.IsAddressPool(claim.Spec.PoolRef) {
		// A provider may have cleared the claim's reference by now.
		var addresses ipamv1.IPAddressList
		if err := p.APIReader.List(ctx, &addresses, client.InNamespace(claim.Namespace)); err != nil {
			return err
		}
		for i := range addresses.Items {
			if address := &addresses.Items[i]; address.Spec.ClaimRef.Name == claim.Name {
				if err := p.changeHold(ctx, address, controllerutil.RemoveFinalizer); err != nil {
					return err
				}
			}
		}
	}
	return p.changeHold(ctx, claim, controllerutil.RemoveFinalizer)
}

// releaseClaim has the IPAM provider free an address. No VM may have it.
func (p *pass) releaseClaim(ctx context.Context, claim *ipamv1.IPAddressClaim) error {
	if err := p.unhold(ctx, claim); err != nil {
		return err
	}
	return client.IgnoreNotFound(p.Client.Delete(ctx, claim, client.Preconditions{UID: &claim.UID}))
}

// eachClaim reads the API server itself, so that no claim is missed.
func (p *pass) eachClaim(ctx context.Context, do func(context.Context, *ipamv1.IPAddressClaim) error) error {
	var claims ipamv1.IPAddressClaimList
	if err := p.APIReader.List(ctx, &claims, client.InNamespace(p.machine.Namespace), client.MatchingLabels{machineLabel: p.machine.Spec.ID}); err != nil {
		return err
	}
	for i := range claims.Items {
		if err := do(ctx, &claims.Items[i]); err != nil {
			return err
		}
	}
	return nil
}

package bootstrap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/ipam"
)

var errNoAddressYet = errors.New("waiting for the floating address")

// claimAddress takes the floating address out of the network's pool. No VM has it yet.
func (p *Plan) claimAddress(ctx context.Context) (address string, err error) {
	wanted := &ipamv1.IPAddressClaim{ObjectMeta: p.objectMeta("api"), Spec: ipamv1.IPAddressClaimSpec{
		PoolRef: ipam.PoolRef(p.network.Name),
	}}
	if p.Spec.Address != "" {
		ipam.AskFor(wanted, netip.MustParseAddr(p.Spec.Address))
	}
	var refusal error
	var fresh bool
	err = p.await(ctx, func() error {
		claim := &ipamv1.IPAddressClaim{}
		if err := p.Plane.Get(ctx, client.ObjectKeyFromObject(wanted), claim); apierrors.IsNotFound(err) {
			fresh = true
			return cmp.Or(p.Plane.Create(ctx, wanted.DeepCopy()), errNoAddressYet)
		} else if err != nil {
			return err
		}
		if refusal = p.own("IPAddressClaim", claim); refusal != nil {
			return nil //nolint:nilerr // Waiting would not help.
		}
		if claim.Spec.PoolRef == wanted.Spec.PoolRef {
			if address, err = p.addressOf(ctx, claim); err != nil || address == cmp.Or(p.Spec.Address, address) {
				return err
			}
		}
		// The claim is from a run with another file, or its wish was not granted.
		if err := p.Plane.Delete(ctx, claim, client.Preconditions{UID: &claim.UID}); err != nil || !fresh {
			return cmp.Or(err, errNoAddressYet)
		}
		refusal = fmt.Errorf("spec.address: %s is in use on network %s; choose another, or leave it out", p.Spec.Address, p.network.Name)
		return nil
	})
	return address, cmp.Or(err, refusal)
}

func (p *Plan) addressOf(ctx context.Context, claim *ipamv1.IPAddressClaim) (string, error) {
	if err := ipam.Refusal(claim); err != nil {
		return "", err
	}
	if claim.Status.AddressRef.Name == "" || !claim.DeletionTimestamp.IsZero() {
		return "", errNoAddressYet
	}
	address := &ipamv1.IPAddress{}
	err := p.Plane.Get(ctx, client.ObjectKey{Namespace: claim.Namespace, Name: claim.Status.AddressRef.Name}, address)
	return address.Spec.Address, err
}

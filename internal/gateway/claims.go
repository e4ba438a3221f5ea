package gateway

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/ipam"
)

// ForwardingAnnotation holds a protocol.Forwarding on a load balancer's claim. The gateways are told from there, so they
// keep serving a cluster whose API is down.
const ForwardingAnnotation = "moorage.dev/forwarding"

// AddressOf returns what an AddressPool gave a claim, with its subnet's prefix length, or why it has not.
func AddressOf(ctx context.Context, reader client.Reader, claim *ipamv1.IPAddressClaim) (netip.Prefix, error) {
	// It has the claim's name, which a restore does not lose as it does the claim's status.
	address := &ipamv1.IPAddress{}
	switch err := reader.Get(ctx, client.ObjectKeyFromObject(claim), address); {
	case apierrors.IsNotFound(err):
		return netip.Prefix{}, cmp.Or(ipam.Refusal(claim), waitingForAddress(claim.Spec.PoolRef.Name))
	case err != nil:
		return netip.Prefix{}, err
	}
	return netip.ParsePrefix(fmt.Sprintf("%s/%d", address.Spec.Address, ptr.Deref(address.Spec.Prefix, 0)))
}

func waitingForAddress(pool string) error {
	return condition.Waiting("WaitingForAddress", "waiting for an address from AddressPool %s", pool)
}

func isBalancer(claim *ipamv1.IPAddressClaim) bool {
	return metav1.HasLabel(claim.ObjectMeta, v1alpha1.LoadBalancerLabel)
}

// egressAddress returns the floating address that the VPC's traffic has on an uplink.
func (p *pass) egressAddress(ctx context.Context, uplink string) (netip.Prefix, error) {
	i := slices.IndexFunc(p.claims, func(c ipamv1.IPAddressClaim) bool { return c.Name == p.egressClaimName(uplink) })
	if i < 0 {
		return netip.Prefix{}, waitingForAddress(uplink)
	}
	return AddressOf(ctx, p.Client, &p.claims[i])
}

func (p *pass) egressClaimName(uplink string) string { return "gateway." + p.vpc.Name + "." + uplink }

func (p *pass) claimEgressAddress(ctx context.Context, uplink string) error {
	if !slices.ContainsFunc(p.claims, func(c ipamv1.IPAddressClaim) bool { return c.Name == p.egressClaimName(uplink) }) {
		claim := &ipamv1.IPAddressClaim{ObjectMeta: p.objectMeta(p.egressClaimName(uplink)), Spec: ipamv1.IPAddressClaimSpec{PoolRef: ipam.PoolRef(uplink)}}
		if err := controllerutil.SetControllerReference(p.vpc, claim, p.Client.Scheme()); err != nil {
			return err
		}
		if err := p.Client.Create(ctx, claim); client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	_, err := p.egressAddress(ctx, uplink)
	return err
}

// releaseEgressAddresses frees those on uplinks, other than keep, that no gateway is on any more.
func (p *pass) releaseEgressAddresses(ctx context.Context, keep string) error {
	for i := range p.claims {
		claim, uplink := &p.claims[i], p.claims[i].Spec.PoolRef.Name
		if isBalancer(claim) || uplink == keep || slices.ContainsFunc(p.members, func(m *member) bool { return m.uplink() == uplink }) {
			continue
		}
		if err := p.Client.Delete(ctx, claim); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

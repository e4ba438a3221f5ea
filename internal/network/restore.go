package network

import (
	"context"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
)

// Offers reports whether a zone could give a VLAN to any subnet.
func Offers(zone *v1alpha1.ProxmoxNetworkZone, vlan int32) bool {
	return slices.Contains(openVLANs(&zone.Spec), vlan)
}

// Unconfirm withdraws a network's right to its VLAN, so that the zone judges it afresh.
func Unconfirm(ctx context.Context, c client.Client, network *v1alpha1.ProxmoxNetwork) error {
	before := network.DeepCopy()
	network.Status = v1alpha1.ProxmoxNetworkStatus{}
	return c.Status().Patch(ctx, network, client.MergeFrom(before))
}

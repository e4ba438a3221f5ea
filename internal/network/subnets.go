// Package network gives the subnets of VPCs, and the named networks of zones, their VLANs, rights and addresses.
package network

import (
	"context"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
)

// OfVPC returns the ProxmoxNetworks of a VPC, by name, whatever their state.
func OfVPC(ctx context.Context, reader client.Reader, vpc client.ObjectKey) ([]v1alpha1.ProxmoxNetwork, error) {
	var networks v1alpha1.ProxmoxNetworkList
	err := reader.List(ctx, &networks, client.InNamespace(vpc.Namespace), client.MatchingLabels{v1alpha1.VPCLabel: vpc.Name})
	slices.SortFunc(networks.Items, func(a, b v1alpha1.ProxmoxNetwork) int { return strings.Compare(a.Name, b.Name) })
	return networks.Items, err
}

package tenant

import (
	"context"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
)

// Networks returns all that a tenant may use: those of its spec, and then its ProxmoxNetworks that have a VLAN.
func Networks(ctx context.Context, reader client.Reader, t *v1alpha1.ProxmoxTenant) ([]v1alpha1.TenantNetwork, error) {
	zoned, err := zonedNetworks(ctx, reader, t)
	return slices.Concat(t.Spec.Networks, zoned), err
}

// zonedNetworks are those that zones give the tenant, by name.
func zonedNetworks(ctx context.Context, reader client.Reader, t *v1alpha1.ProxmoxTenant) ([]v1alpha1.TenantNetwork, error) {
	var list v1alpha1.ProxmoxNetworkList
	if err := reader.List(ctx, &list, client.InNamespace(t.Name)); err != nil {
		return nil, err
	}
	var networks []v1alpha1.TenantNetwork
	for i := range list.Items {
		network, confirmed := list.Items[i].AsGranted()
		if len(network.DNSServers) == 0 && len(t.Spec.Networks) > 0 {
			network.DNSServers = t.Spec.Networks[0].DNSServers
		}
		if confirmed {
			networks = append(networks, network)
		}
	}
	slices.SortFunc(networks, func(a, b v1alpha1.TenantNetwork) int { return strings.Compare(a.Name, b.Name) })
	return networks, nil
}

package gateway

import (
	"cmp"
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/ipam"
	"moorage.dev/moorage/internal/tenant"
)

// Way is how the gateways of one tenant in one zone lead out.
type Way struct {
	Egress v1alpha1.ZoneEgress
	// Uplink is the tenant's network that they lead to.
	Uplink v1alpha1.TenantNetwork
}

// WayOut says why a tenant's subnets in a zone can have no gateways, or else how these lead out.
func WayOut(ctx context.Context, reader client.Reader, t *v1alpha1.ProxmoxTenant, zoneName string) (Way, error) {
	zone := &v1alpha1.ProxmoxNetworkZone{}
	if err := reader.Get(ctx, client.ObjectKey{Name: zoneName}, zone); client.IgnoreNotFound(err) != nil {
		return Way{}, err
	}
	if zone.Spec.Egress == nil {
		return Way{}, condition.Blocked("NoEgress", "ProxmoxNetworkZone %s has no egress settings; ask the operator to add spec.egress", zoneName)
	}
	networks, err := tenant.Networks(ctx, reader, t)
	if err != nil {
		return Way{}, err
	}
	wanted := zone.Spec.Egress.Network
	for _, n := range networks {
		if _, subnet, err := ipam.Usable(n.Addressing); err == nil && subnet.Addr().Is4() && !n.IsSubnet() && cmp.Or(wanted, n.Name) == n.Name {
			return Way{Egress: *zone.Spec.Egress, Uplink: n}, nil
		}
	}
	return Way{}, condition.Blocked("NoUplink", "tenant %s has no IPv4 network %sfor gateways to lead to; ask the operator to grant one", t.Name, named(wanted))
}

func named(name string) string {
	if name == "" {
		return ""
	}
	return "named " + name + " "
}

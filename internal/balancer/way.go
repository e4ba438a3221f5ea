package balancer

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/gateway"
	"moorage.dev/moorage/internal/ipam"
	"moorage.dev/moorage/internal/tenant"
)

// way is how traffic gets to a cluster's nodes.
type way struct {
	tenant *v1alpha1.ProxmoxTenant
	// network is the nodes', and outside the one that has the addresses. They differ if a VPC's gateways stand between.
	network string
	outside v1alpha1.TenantNetwork
	vpc     *appsv1.VirtualPrivateCloud
	ipv6    bool
	// only names the nodes on the network, if the cluster has others too.
	only []string
}

func (p *pass) findWay(ctx context.Context) (w way, err error) {
	if len(p.machines) == 0 {
		return w, condition.Waiting("WaitingForNodes", "the cluster has no node to send traffic to")
	}
	if w.tenant, err = tenant.Of(ctx, p.Client, p.cluster.Namespace); err != nil {
		return w, err
	}
	granted, err := tenant.Networks(ctx, p.Client, w.tenant)
	if err != nil {
		return w, err
	}
	if len(granted) > 0 {
		w.network, w.only = p.chooseNetwork(granted[0].Name)
	}
	i := slices.IndexFunc(granted, func(n v1alpha1.TenantNetwork) bool { return n.Name == w.network })
	if i < 0 {
		return w, condition.Blocked("NotGranted", "the nodes' network %s is not in the tenant's grant; ask the operator", w.network)
	}
	w.outside = granted[i]
	subnet := &v1alpha1.ProxmoxNetwork{}
	if err := p.Client.Get(ctx, client.ObjectKey{Namespace: p.cluster.Namespace, Name: w.network}, subnet); client.IgnoreNotFound(err) != nil {
		return w, err
	}
	if subnet.Spec.VPC != "" {
		if err := p.throughGateways(ctx, &w, subnet); err != nil {
			return w, err
		}
	}
	if len(w.outside.LoadBalancerAddresses) == 0 {
		return w, condition.Blocked("NoAddressPool", "network %s has no addresses for load balancers; ask the operator to set its loadBalancerAddresses", w.outside.Name)
	}
	_, prefix, err := ipam.Usable(w.outside.Addressing)
	w.ipv6 = prefix.Addr().Is6()
	return w, err
}

// chooseNetwork takes the oldest machine's, but stays with one that is in use for as long as a machine is on it.
func (p *pass) chooseNetwork(byDefault string) (network string, only []string) {
	nodes := map[string][]string{}
	for i := range p.machines {
		name := cmp.Or(gateway.NodeNetwork(&p.machines[i]), byDefault)
		nodes[name], network = append(nodes[name], p.machines[i].Name), cmp.Or(network, name)
	}
	if len(nodes) == 1 {
		return network, nil
	}
	var inUse []string
	for _, claim := range p.claims {
		if name := claim.Annotations[networkAnnotation]; nodes[name] != nil {
			inUse = append(inUse, name)
		}
	}
	if len(inUse) > 0 {
		network = slices.Min(inUse)
	}
	return network, nodes[network]
}

func (p *pass) throughGateways(ctx context.Context, w *way, subnet *v1alpha1.ProxmoxNetwork) error {
	w.vpc = &appsv1.VirtualPrivateCloud{}
	if err := p.Client.Get(ctx, client.ObjectKey{Namespace: subnet.Namespace, Name: subnet.Spec.VPC}, w.vpc); client.IgnoreNotFound(err) != nil {
		return err
	}
	if !w.vpc.Spec.Egress.Enabled {
		return condition.Blocked("NoGateway", "the nodes are in VirtualPrivateCloud %s, which has no gateway; set its egress.enabled", subnet.Spec.VPC)
	}
	out, err := gateway.WayOut(ctx, p.Client, w.tenant, subnet.Spec.Zone)
	w.outside = out.Uplink
	return err
}

// forwarded says why a VPC's gateways do not forward load balancers.
func forwarded(vpc *appsv1.VirtualPrivateCloud) error {
	switch egress := meta.FindStatusCondition(vpc.Status.Conditions, appsv1.EgressReadyCondition); {
	case egress == nil || egress.Status == metav1.ConditionUnknown:
		return condition.Waiting("WaitingForGateway", "waiting for the gateways of VirtualPrivateCloud %s", vpc.Name)
	case egress.Status == metav1.ConditionFalse || egress.Reason == gateway.BalancerFailedReason:
		return condition.Blocked("GatewayFailed", "VirtualPrivateCloud %s: %s", vpc.Name, egress.Message)
	}
	return nil
}

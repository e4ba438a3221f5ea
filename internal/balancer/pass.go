package balancer

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/gateway"
)

// maxServices is how many load balancers a cluster may have. Twice as many Services are told how they stand.
const maxServices = 256

// pass is one reconcile of a cluster.
type pass struct {
	*Reconciler
	cluster  *clusterv1.Cluster
	workload client.Client
	machines []v1alpha1.ProxmoxMachine
	// claims are by name.
	claims map[string]*ipamv1.IPAddressClaim
	// overQuota saves counting again for each Service.
	overQuota error
	// released is set once a Service has given its address back.
	released bool
}

// balancer is one Service, and how far it has got.
type balancer struct {
	service *corev1.Service
	claim   *ipamv1.IPAddressClaim
	// address is valid if the claim has one to keep, and usable is set once traffic can be sent there.
	address netip.Addr
	usable  bool
	problem error
}

func (p *pass) run(ctx context.Context) error {
	if err := p.read(ctx); err != nil {
		return err
	}
	if !p.cluster.DeletionTimestamp.IsZero() {
		if len(p.machines) > 0 {
			return nil // A node that still runs may still announce an address.
		}
		return p.releaseAllBut(ctx, nil)
	}
	balancers, former, err := p.readServices(ctx)
	if err != nil {
		return err
	}
	if err := p.releaseAllBut(ctx, balancers); err != nil {
		return err
	}
	var errs []error
	if len(balancers) > 0 {
		p.serve(ctx, balancers)
	} else {
		errs = append(errs, p.withdraw(ctx))
	}
	for _, b := range balancers {
		errs = append(errs, p.publish(ctx, b))
	}
	for _, service := range former {
		errs = append(errs, p.forget(ctx, service))
	}
	if failed := slices.DeleteFunc(slices.Clone(errs), func(err error) bool { return err == nil || errors.Is(err, errRetry) }); len(failed) > 0 {
		return failed[0]
	}
	return cmp.Or(errs...)
}

func (p *pass) read(ctx context.Context) error {
	ofCluster := []client.ListOption{client.InNamespace(p.cluster.Namespace), client.MatchingLabels{clusterv1.ClusterNameLabel: p.cluster.Name}}
	var machines v1alpha1.ProxmoxMachineList
	var claims ipamv1.IPAddressClaimList
	if err := cmp.Or(p.Client.List(ctx, &machines, ofCluster...), p.Client.List(ctx, &claims, append(ofCluster, client.HasLabels{v1alpha1.LoadBalancerLabel})...)); err != nil {
		return err
	}
	p.machines, p.claims = machines.Items, map[string]*ipamv1.IPAddressClaim{}
	slices.SortFunc(p.machines, func(a, b v1alpha1.ProxmoxMachine) int { return condition.OldestFirst(&a, &b) })
	for i := range claims.Items {
		p.claims[claims.Items[i].Name] = &claims.Items[i]
	}
	return nil
}

// readServices returns the Services to serve, those with a claim first and then the oldest. former are others that still
// have Moorage's condition.
func (p *pass) readServices(ctx context.Context) (balancers []*balancer, former []*corev1.Service, err error) {
	key := client.ObjectKeyFromObject(p.cluster)
	if err := p.watchServices(ctx, key); err != nil {
		return nil, nil, err
	}
	if p.workload, err = p.ClusterCache.GetClient(ctx, key); err != nil {
		return nil, nil, err
	}
	var services corev1.ServiceList
	if err := p.workload.List(ctx, &services, client.UnsafeDisableDeepCopy); err != nil {
		return nil, nil, err
	}
	var unclaimed []*balancer
	for i := range services.Items {
		service := &services.Items[i]
		claim, status := p.claims[p.claimName(service)], service.Status
		// An address that Moorage never gave is from a load balancer that the tenant runs.
		taken := claim == nil && len(status.LoadBalancer.Ingress) > 0 && !meta.IsStatusConditionTrue(status.Conditions, readyCondition)
		switch {
		case isOurs(service) && claim != nil:
			balancers = append(balancers, &balancer{service: service, claim: claim})
		case isOurs(service) && !taken:
			unclaimed = append(unclaimed, &balancer{service: service})
		case meta.FindStatusCondition(status.Conditions, readyCondition) != nil && len(former) < maxServices:
			former = append(former, service)
		}
	}
	slices.SortFunc(unclaimed, func(a, b *balancer) int { return condition.OldestFirst(a.service, b.service) })
	balancers = append(balancers, unclaimed...)
	return balancers[:min(len(balancers), 2*maxServices)], former, nil
}

func (p *pass) serve(ctx context.Context, balancers []*balancer) {
	way, obstacle := p.findWay(ctx)
	for i, b := range balancers {
		// Whatever is wrong now, an address stays with its Service.
		var unallocated error
		if b.claim != nil && b.claim.DeletionTimestamp.IsZero() {
			var address netip.Prefix
			address, unallocated = gateway.AddressOf(ctx, p.Client, b.claim)
			b.address = address.Addr()
		}
		switch {
		case obstacle != nil:
			b.problem = obstacle
		case i >= maxServices:
			b.problem = condition.Blocked("TooManyServices", "a cluster has at most %d load balancers; delete one, or put several behind an ingress", maxServices)
		default:
			b.problem = cmp.Or(p.keepClaim(ctx, b, way), unallocated)
		}
	}
	if obstacle != nil {
		return
	}
	var outcome error
	if way.vpc != nil {
		outcome = forwarded(way.vpc)
		_ = p.withdraw(ctx) // MetalLB announces only an address that a Service has, so what stays does no harm.
	} else {
		outcome = p.announce(ctx, way, balancers)
	}
	for _, b := range balancers {
		if b.problem == nil {
			b.problem, b.usable = outcome, outcome == nil
		}
	}
}

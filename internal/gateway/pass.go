package gateway

import (
	"cmp"
	"context"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/network"
	"moorage.dev/moorage/internal/tenant"
)

const revisionLabel = "moorage.dev/gateway-revision"

// pass is one reconcile of a VPC.
type pass struct {
	*Reconciler
	vpc      *appsv1.VirtualPrivateCloud
	networks []v1alpha1.ProxmoxNetwork
	// machines are all of the namespace's, and members those that are this VPC's gateways.
	machines []v1alpha1.ProxmoxMachine
	members  fleet
	// claims have the floating addresses.
	claims []ipamv1.IPAddressClaim

	tenant *v1alpha1.ProxmoxTenant
	site   *v1alpha1.ProxmoxSite
}

func (p *pass) key() client.ObjectKey { return client.ObjectKeyFromObject(p.vpc) }

func (p *pass) paused() bool {
	return metav1.HasAnnotation(p.vpc.ObjectMeta, clusterv1.PausedAnnotation)
}

func (p *pass) ours() []client.ListOption {
	return []client.ListOption{client.InNamespace(p.vpc.Namespace), client.MatchingLabels{v1alpha1.GatewayLabel: p.vpc.Name}}
}

func (p *pass) objectMeta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: p.vpc.Namespace, Name: name, Labels: map[string]string{v1alpha1.GatewayLabel: p.vpc.Name}}
}

func (p *pass) read(ctx context.Context) (err error) {
	if p.networks, err = network.OfVPC(ctx, p.Client, p.key()); err != nil {
		return err
	}
	var machines v1alpha1.ProxmoxMachineList
	var claims ipamv1.IPAddressClaimList
	if err := cmp.Or(p.Client.List(ctx, &machines, client.InNamespace(p.vpc.Namespace)), p.Client.List(ctx, &claims, p.ours()...)); err != nil {
		return err
	}
	p.machines, p.claims = machines.Items, claims.Items
	slices.SortFunc(p.claims, func(a, b ipamv1.IPAddressClaim) int { return strings.Compare(a.Name, b.Name) })
	slices.SortFunc(p.machines, func(a, b v1alpha1.ProxmoxMachine) int { return condition.OldestFirst(&a, &b) })
	for i := range p.machines {
		if machine := &p.machines[i]; machine.Labels[v1alpha1.GatewayLabel] == p.vpc.Name && machine.Spec.Standalone != nil {
			p.members = append(p.members, &member{machine: machine})
		}
	}
	return nil
}

func (p *pass) undeletedNetworks() []v1alpha1.ProxmoxNetwork {
	return slices.DeleteFunc(slices.Clone(p.networks), func(n v1alpha1.ProxmoxNetwork) bool { return !n.DeletionTimestamp.IsZero() })
}

// serve keeps the gateways that exist informed, whatever stands in the way of making others.
func (p *pass) serve(ctx context.Context) (health, error) {
	if err := p.readSite(ctx); err != nil {
		return health{}, err
	}
	ca, err := p.authority(ctx)
	if err != nil {
		return health{}, err
	}
	pl, obstacle := p.plan(ctx, ca)
	if obstacle == nil {
		for _, m := range p.members {
			m.outdated = m.machine.Labels[revisionLabel] != pl.revision(ca) || m.evicted()
		}
	}
	if err := p.publish(ctx, ca); err != nil {
		return health{}, err
	}
	// After a hand-over the gateways' machines leave ahead of their VPC, and must not be replaced.
	if obstacle == nil && !p.paused() && !p.site.HandedOver() && p.vpc.DeletionTimestamp.IsZero() {
		obstacle = p.converge(ctx, pl, ca)
	}
	if pl.subnets == nil {
		pl.subnets = p.undeletedNetworks()
	}
	return p.members.health(int(p.vpc.Spec.Egress.Gateways()), pl.subnets), obstacle
}

func (p *pass) readSite(ctx context.Context) (err error) {
	if p.tenant, err = tenant.Of(ctx, p.Client, p.vpc.Namespace); err != nil {
		return err
	}
	p.site = &v1alpha1.ProxmoxSite{}
	if err = p.Client.Get(ctx, client.ObjectKey{Name: p.tenant.Spec.Site}, p.site); apierrors.IsNotFound(err) {
		return condition.Blocked("NoSite", "ProxmoxSite %s does not exist; ask the operator for it", p.tenant.Spec.Site)
	}
	return err
}

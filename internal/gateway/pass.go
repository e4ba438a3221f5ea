package gateway

import (
	"cmp"
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/gateway/protocol"
	"moorage.dev/moorage/internal/network"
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
	slices.SortFunc(p.machines, func(a, b v1alpha1.ProxmoxMachine) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), strings.Compare(a.Name, b.Name))
	})
	for i := range p.machines {
		if machine := &p.machines[i]; machine.Labels[v1alpha1.GatewayLabel] == p.vpc.Name && machine.Spec.Standalone != nil {
			p.members = append(p.members, &member{machine: machine})
		}
	}
	return nil
}

// upToDate reports whether the cache has every gateway that an earlier pass made or removed.
func (p *pass) upToDate(ctx context.Context) (bool, error) {
	var live v1alpha1.ProxmoxMachineList
	if err := p.APIReader.List(ctx, &live, p.ours()...); err != nil {
		return false, err
	}
	return !slices.ContainsFunc(live.Items, func(machine v1alpha1.ProxmoxMachine) bool {
		return machine.Spec.Standalone != nil && !p.members.has(func(m *member) bool {
			return m.machine.UID == machine.UID && m.deleting() == !machine.DeletionTimestamp.IsZero()
		})
	}), nil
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

func (p *pass) plan(ctx context.Context, ca authority) (pl plan, err error) {
	subnets, waiting := p.chooseSubnets()
	pl.subnets, pl.replicas = subnets, int(p.vpc.Spec.Egress.Gateways())
	if len(p.networks) == 0 {
		return pl, waiting
	}
	if pl.Way, err = WayOut(ctx, p.Client, p.tenant, slices.Concat(subnets, p.networks)[0].Spec.Zone); err != nil {
		return pl, err
	}
	if pl.reach, err = p.findReach(pl.Way); err != nil {
		return pl, err
	}
	if err := p.server.listen(ctx, pl.listen, ca); err != nil {
		return pl, condition.Blocked("CannotListen", "Moorage cannot wait for gateways (%v); the operator must free that port", err).Polled()
	}
	return pl, cmp.Or(waiting, pl.checkOverlaps(p.site.Spec.ControlPlaneAddress))
}

// converge takes the next step towards the plan.
func (p *pass) converge(ctx context.Context, pl plan, ca authority) error {
	if err := condition.Save(ctx, p.Client, p.vpc, func() { controllerutil.AddFinalizer(p.vpc, finalizer) }); err != nil {
		return err
	}
	if err := cmp.Or(p.releaseEgressAddresses(ctx, pl.Uplink.Name), p.claimEgressAddress(ctx, pl.Uplink.Name)); err != nil {
		return err
	}
	for _, m := range p.members.where(func(m *member) bool { return m.current() && !m.started() }) {
		if err := p.giveSeed(ctx, m.machine, pl, ca); err != nil {
			return err
		}
	}
	missing, surplus := p.members.missing(pl.replicas), p.members.surplus(pl.replicas)
	if missing == 0 && surplus == nil {
		return nil
	}
	// If the cache is behind, its catching up brings another pass.
	if ok, err := p.upToDate(ctx); !ok {
		return err
	}
	if surplus != nil {
		return client.IgnoreNotFound(p.Client.Delete(ctx, surplus.machine))
	}
	for range missing {
		if err := p.createGateway(ctx, pl, ca); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) createGateway(ctx context.Context, pl plan, ca authority) error {
	name, revision := "gateway-"+p.vpc.Name+"-"+rand.String(8), pl.revision(ca)
	machine := &v1alpha1.ProxmoxMachine{ObjectMeta: p.objectMeta(name), Spec: v1alpha1.ProxmoxMachineSpec{
		MachineConfig: pl.machineConfig(),
		// Those that it replaces are about to go, so they have no say in where it is put.
		Standalone: &v1alpha1.Standalone{UserDataSecret: name, Group: "gateway-" + p.vpc.Name + "-" + revision},
	}}
	machine.Labels[revisionLabel] = revision
	if err := controllerutil.SetControllerReference(p.vpc, machine, p.Client.Scheme()); err != nil {
		return err
	}
	if err := p.Client.Create(ctx, machine); err != nil {
		return err
	}
	return p.giveSeed(ctx, machine, pl, ca)
}

// giveSeed comes after the machine, which owns the Secret and waits for it.
func (p *pass) giveSeed(ctx context.Context, machine *v1alpha1.ProxmoxMachine, pl plan, ca authority) error {
	secret := &corev1.Secret{ObjectMeta: p.objectMeta(machine.Name), Immutable: new(true)}
	if err := p.Client.Get(ctx, client.ObjectKeyFromObject(secret), &corev1.Secret{}); err == nil || client.IgnoreNotFound(err) != nil {
		return err
	}
	data, err := userData(protocol.Identity{Endpoint: pl.endpoint, CA: string(ca.Cert), Token: ca.token(client.ObjectKeyFromObject(machine))})
	if err != nil {
		return err
	}
	secret.Data = map[string][]byte{"value": data}
	if err := controllerutil.SetControllerReference(machine, secret, p.Client.Scheme()); err != nil {
		return err
	}
	return client.IgnoreAlreadyExists(p.Client.Create(ctx, secret))
}

// dismantle removes the gateways and then their address, and reports whether nothing is left.
func (p *pass) dismantle(ctx context.Context) (bool, error) {
	p.roster.publish(p.key(), nil)
	for _, m := range p.members.where(func(m *member) bool { return !m.deleting() }) {
		if err := p.Client.Delete(ctx, m.machine); client.IgnoreNotFound(err) != nil {
			return false, err
		}
	}
	if len(p.members) > 0 {
		return false, nil
	}
	if ok, err := p.upToDate(ctx); !ok {
		return false, err
	}
	var claims ipamv1.IPAddressClaimList
	if err := p.APIReader.List(ctx, &claims, p.ours()...); err != nil {
		return false, err
	}
	p.claims = claims.Items
	err := p.releaseEgressAddresses(ctx, "")
	return err == nil, err
}

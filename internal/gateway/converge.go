package gateway

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/gateway/protocol"
)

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

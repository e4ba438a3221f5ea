package network

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/tenant"
)

// declare keeps a ProxmoxNetwork for each of the zone's named networks, and for no other. It reports whether it made or
// deleted any, and notes in the ledger the first that it had to refuse.
func (r *Reconciler) declare(ctx context.Context, l *ledger) (changed bool, err error) {
	unwanted := map[client.ObjectKey]*claim{}
	for _, c := range l.claims {
		if c.named() && !c.deleting() {
			unwanted[client.ObjectKeyFromObject(c)] = c
		}
	}
	for _, named := range l.zone.Spec.Networks {
		key, t := client.ObjectKey{Namespace: named.Namespace, Name: named.Name}, l.tenants[named.Namespace]
		if !l.zone.DeletionTimestamp.IsZero() || t != nil && !t.DeletionTimestamp.IsZero() {
			continue
		}
		existing, refusal := unwanted[key], checkNamed(l.zone, t, named)
		if existing != nil && existing.Spec.VLAN != named.VLAN && existing.Status.VLAN != named.VLAN {
			continue
		}
		delete(unwanted, key)
		switch {
		case refusal != nil:
		case existing != nil:
			refusal = condition.Save(ctx, r.Client, existing.ProxmoxNetwork, func() { existing.Spec.NetworkSettings = named.NetworkSettings })
		default:
			refusal = r.create(ctx, l.zone, named)
			changed = changed || refusal == nil
		}
		l.refusal = cmp.Or(l.refusal, ofNamed(key.Namespace, key.Name, refusal))
	}
	for _, c := range l.claims {
		if unwanted[client.ObjectKeyFromObject(c)] == nil {
			continue
		}
		guests, err := r.guests(ctx, c.Namespace)
		if err != nil {
			return changed, err
		}
		// Until it is deleted, the operator can list it again and nothing has happened.
		if names := guests(c); len(names) > 0 {
			l.refusal = cmp.Or(l.refusal, ofNamed(c.Namespace, c.Name, InUse(c.ProxmoxNetwork, names)))
			continue
		}
		if err := r.Client.Delete(ctx, c.ProxmoxNetwork, client.Preconditions{UID: &c.UID}); client.IgnoreNotFound(err) != nil {
			return changed, err
		}
		changed, c.DeletionTimestamp = true, new(metav1.Now())
	}
	return changed, nil
}

func checkNamed(zone *v1alpha1.ProxmoxNetworkZone, t *v1alpha1.ProxmoxTenant, named v1alpha1.NamedNetwork) error {
	if t == nil {
		return condition.Blocked("NoTenant", "there is no ProxmoxTenant %s; create it, or remove the network", named.Namespace)
	}
	if slices.ContainsFunc(t.Spec.Networks, func(n v1alpha1.TenantNetwork) bool { return n.Name == named.Name }) {
		return condition.Blocked("NameTaken", "ProxmoxTenant %s has a network of that name; rename one of the two", t.Name)
	}
	return cmp.Or(onSite(zone, t), tenant.CheckAddresses(v1alpha1.TenantNetwork{Addressing: named.Addressing, LoadBalancerAddresses: named.LoadBalancerAddresses}))
}

func (r *Reconciler) create(ctx context.Context, zone *v1alpha1.ProxmoxNetworkZone, named v1alpha1.NamedNetwork) error {
	err := r.Client.Create(ctx, &v1alpha1.ProxmoxNetwork{
		ObjectMeta: metav1.ObjectMeta{Namespace: named.Namespace, Name: named.Name, Finalizers: []string{v1alpha1.Finalizer}},
		Spec:       v1alpha1.ProxmoxNetworkSpec{Zone: zone.Name, VLAN: named.VLAN, NetworkSettings: named.NetworkSettings},
	})
	if apierrors.IsAlreadyExists(err) {
		return condition.Blocked("NameTaken", "another zone has a network of that name there, or the last one has not gone yet; rename it, or wait").Polled()
	}
	return err
}

func ofNamed(namespace, name string, problem error) error {
	if problem == nil {
		return nil
	}
	return fmt.Errorf("network %s of namespace %s: %w", name, namespace, problem)
}

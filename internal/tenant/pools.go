package tenant

import (
	"context"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/ipam"
)

// tenantLabel marks a tenant's AddressPools. Unlike an owner reference, it survives a restore.
const tenantLabel = "moorage.dev/tenant"

// ensurePools keeps the AddressPools of networks, and no other of the tenant's.
func (r *Reconciler) ensurePools(ctx context.Context, t *v1alpha1.ProxmoxTenant, networks []v1alpha1.TenantNetwork) error {
	wanted := map[string]v1alpha1.AddressPoolSpec{}
	for _, network := range networks {
		for name, spec := range AddressPools(t.Spec.Site, network) {
			if _, twice := wanted[name]; twice {
				return condition.Blocked("NameTaken", "two networks need an AddressPool named %s; rename one in spec.networks", name)
			}
			wanted[name] = spec
		}
	}
	var pools v1alpha1.AddressPoolList
	if err := r.Client.List(ctx, &pools, client.InNamespace(t.Name), client.MatchingLabels{tenantLabel: t.Name}); err != nil {
		return err
	}
	for i := range pools.Items {
		pool := &pools.Items[i]
		if _, kept := wanted[pool.Name]; !kept && pool.DeletionTimestamp.IsZero() {
			if err := r.Client.Delete(ctx, pool); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	var refused error
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		pool, err := KeepPool(ctx, r.Client, t, client.ObjectKey{Namespace: t.Name, Name: name}, wanted[name], tenantLabel, nil)
		if err != nil {
			return err
		}
		// An exhausted pool holds up only the machines that wait for it.
		if problem := condition.Of(pool); problem != nil && !problem.Progress && problem.Reason != ipam.ReasonExhausted {
			refused = condition.Needs("AddressPool", pool)
		}
	}
	return refused
}

// KeepPool creates or updates an AddressPool, and takes over none whose label ownerLabel does not name the owner.
func KeepPool(ctx context.Context, c client.Client, owner client.Object, key client.ObjectKey, spec v1alpha1.AddressPoolSpec,
	ownerLabel string, otherLabels map[string]string,
) (*v1alpha1.AddressPool, error) {
	pool := &v1alpha1.AddressPool{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}
	_, err := controllerutil.CreateOrUpdate(ctx, c, pool, func() error {
		if pool.ResourceVersion != "" && pool.Labels[ownerLabel] != owner.GetName() {
			return condition.Blocked("NameTaken", "AddressPool %s exists and is not this network's; delete it, or rename the network", key).Polled()
		}
		metav1.SetMetaDataLabel(&pool.ObjectMeta, ownerLabel, owner.GetName())
		maps.Copy(pool.Labels, otherLabels)
		pool.Spec = spec
		return controllerutil.SetControllerReference(owner, pool, c.Scheme())
	})
	return pool, client.IgnoreAlreadyExists(err)
}

// AddressPools returns the pools of a network, by name.
func AddressPools(siteName string, network v1alpha1.TenantNetwork) map[string]v1alpha1.AddressPoolSpec {
	if len(network.Addresses) == 0 {
		return nil
	}
	guests := v1alpha1.AddressPoolSpec{Addressing: network.Addressing, Segment: Segment(siteName, network.Bridge, network.VLAN)}
	pools := map[string]v1alpha1.AddressPoolSpec{network.Name: guests}
	if network.IPv6 != nil {
		pools[network.IPv6Pool()] = v1alpha1.AddressPoolSpec{Addressing: *network.IPv6, Segment: guests.Segment}
	}
	if len(network.LoadBalancerAddresses) > 0 {
		balancers := guests
		balancers.Addresses = network.LoadBalancerAddresses
		pools[network.LoadBalancerPool()] = balancers
	}
	return pools
}

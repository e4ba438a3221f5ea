package tenant

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/ipam"
)

// tenantLabel marks a tenant's AddressPools. Unlike an owner reference, it survives a restore.
const tenantLabel = "moorage.dev/tenant"

// ensureNamespace creates the tenant's namespace. Moorage never deletes it, since it may hold the user's own objects.
func (r *Reconciler) ensureNamespace(ctx context.Context, t *v1alpha1.ProxmoxTenant) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: t.Name}}
	if err := r.Client.Get(ctx, client.ObjectKeyFromObject(namespace), namespace); !apierrors.IsNotFound(err) {
		return err
	}
	return client.IgnoreAlreadyExists(r.Client.Create(ctx, namespace))
}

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
		pool := &v1alpha1.AddressPool{ObjectMeta: metav1.ObjectMeta{Namespace: t.Name, Name: name}}
		_, err := controllerutil.CreateOrUpdate(ctx, r.Client, pool, func() error {
			if pool.ResourceVersion != "" && pool.Labels[tenantLabel] != t.Name {
				return condition.Blocked("NameTaken", "AddressPool %s/%s exists and is not this tenant's; delete it, or rename the network", t.Name, pool.Name).Polled()
			}
			metav1.SetMetaDataLabel(&pool.ObjectMeta, tenantLabel, t.Name)
			pool.Spec = wanted[name]
			return controllerutil.SetControllerReference(t, pool, r.Client.Scheme())
		})
		if client.IgnoreAlreadyExists(err) != nil {
			return err
		}
		// An exhausted pool holds up only the machines that wait for it.
		if problem := condition.Of(pool); problem != nil && !problem.Progress && problem.Reason != ipam.ReasonExhausted {
			refused = condition.Needs("AddressPool", pool)
		}
	}
	return refused
}

// AddressPools returns the pools of a network, by name.
func AddressPools(siteName string, network v1alpha1.TenantNetwork) map[string]v1alpha1.AddressPoolSpec {
	if len(network.Addresses) == 0 {
		return nil
	}
	guests := v1alpha1.AddressPoolSpec{Addressing: network.Addressing, Segment: segment(siteName, network)}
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

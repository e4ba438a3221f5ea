package tenant

import (
	"context"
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

// ensurePools keeps one AddressPool for each of networks, and no other of the tenant's.
func (r *Reconciler) ensurePools(ctx context.Context, t *v1alpha1.ProxmoxTenant, networks []v1alpha1.TenantNetwork) error {
	networks = withFurtherPools(networks)
	var pools v1alpha1.AddressPoolList
	if err := r.Client.List(ctx, &pools, client.InNamespace(t.Name), client.MatchingLabels{tenantLabel: t.Name}); err != nil {
		return err
	}
	for i := range pools.Items {
		pool := &pools.Items[i]
		if pool.DeletionTimestamp.IsZero() && !slices.ContainsFunc(networks, func(n v1alpha1.TenantNetwork) bool { return n.Name == pool.Name }) {
			if err := r.Client.Delete(ctx, pool); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	var refused error
	for _, network := range networks {
		pool := &v1alpha1.AddressPool{ObjectMeta: metav1.ObjectMeta{Namespace: t.Name, Name: network.Name}}
		_, err := controllerutil.CreateOrUpdate(ctx, r.Client, pool, func() error {
			if pool.ResourceVersion != "" && pool.Labels[tenantLabel] != t.Name {
				return condition.Blocked("NameTaken", "AddressPool %s/%s exists and is not this tenant's; delete it, or rename the network", t.Name, pool.Name).Polled()
			}
			metav1.SetMetaDataLabel(&pool.ObjectMeta, tenantLabel, t.Name)
			pool.Spec = v1alpha1.AddressPoolSpec{Addressing: network.Addressing, Segment: segment(t.Spec.Site, network)}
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

// withFurtherPools lists each network once for each of its pools.
func withFurtherPools(networks []v1alpha1.TenantNetwork) []v1alpha1.TenantNetwork {
	all := slices.Clone(networks)
	for _, network := range networks {
		if network.IPv6 != nil {
			second := network
			second.Name, second.Addressing = network.IPv6Pool(), *network.IPv6
			all = append(all, second)
		}
		if len(network.LoadBalancerAddresses) > 0 {
			balancers := network
			balancers.Name, balancers.Addresses = network.LoadBalancerPool(), network.LoadBalancerAddresses
			all = append(all, balancers)
		}
	}
	return all
}

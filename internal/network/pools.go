package network

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/ipam"
	"moorage.dev/moorage/internal/tenant"
)

// A network's AddressPools bear these labels. Unlike an owner reference, they survive a restore.
const (
	zoneLabel    = "moorage.dev/zone"
	networkLabel = "moorage.dev/network"
)

// keepPools gives a network its AddressPools, and returns the problem of one that cannot serve.
func (r *Reconciler) keepPools(ctx context.Context, zone *v1alpha1.ProxmoxNetworkZone, network *v1alpha1.ProxmoxNetwork) error {
	granted, _ := network.AsGranted()
	wanted := tenant.AddressPools(zone.Spec.Site, granted)
	if _, kept := wanted[granted.LoadBalancerPool()]; !kept {
		if _, err := r.removePool(ctx, r.Client, network, granted.LoadBalancerPool()); err != nil {
			return err
		}
	}
	var problem error
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		key := client.ObjectKey{Namespace: network.Namespace, Name: name}
		pool, err := tenant.KeepPool(ctx, r.Client, network, key, wanted[name], networkLabel, map[string]string{zoneLabel: zone.Name})
		if err != nil {
			return err
		}
		// An exhausted pool holds up only the machines that wait for it.
		if unready := condition.Of(pool); unready != nil && unready.Reason != ipam.ReasonExhausted {
			problem = cmp.Or(problem, condition.Needs("AddressPool", pool))
		}
	}
	return problem
}

// removePool deletes one of a network's pools, and returns it unless it is gone already.
func (r *Reconciler) removePool(ctx context.Context, reader client.Reader, network *v1alpha1.ProxmoxNetwork, name string) (*v1alpha1.AddressPool, error) {
	pool := &v1alpha1.AddressPool{}
	if err := reader.Get(ctx, client.ObjectKey{Namespace: network.Namespace, Name: name}, pool); err != nil || pool.Labels[networkLabel] != network.Name {
		return nil, client.IgnoreNotFound(err)
	}
	if !pool.DeletionTimestamp.IsZero() {
		return pool, nil
	}
	return pool, client.IgnoreNotFound(r.Client.Delete(ctx, pool, client.Preconditions{UID: &pool.UID}))
}

package ipam

import (
	"context"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// Indexes of the claims on AddressPools. Their names are unique in a manager that other controllers share.
const (
	claimsByPool    = "ipam.moorage.dev/pool"
	claimsByCluster = "ipam.moorage.dev/cluster"
)

// SetupWithManager registers the controller. The manager's scheme needs Cluster API's core and IPAM kinds.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	for name, value := range map[string]func(*ipamv1.IPAddressClaim) string{
		claimsByPool:    func(claim *ipamv1.IPAddressClaim) string { return claim.Spec.PoolRef.Name },
		claimsByCluster: clusterName,
	} {
		err := mgr.GetFieldIndexer().IndexField(context.Background(), &ipamv1.IPAddressClaim{}, name, func(obj client.Object) []string {
			if _, ours := poolOf(obj); !ours {
				return nil
			}
			return []string{value(obj.(*ipamv1.IPAddressClaim))}
		})
		if err != nil {
			return err
		}
	}
	pauseChanged := predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return isPaused(e.ObjectOld.(*clusterv1.Cluster)) != isPaused(e.ObjectNew.(*clusterv1.Cluster))
	}}
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.AddressPool{}).
		Watches(&v1alpha1.AddressPool{}, handler.EnqueueRequestsFromMapFunc(r.poolsNearPool), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&ipamv1.IPAddressClaim{}, handler.EnqueueRequestsFromMapFunc(referredPool)).
		Watches(&ipamv1.IPAddress{}, handler.EnqueueRequestsFromMapFunc(r.poolsNearAddress)).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(r.poolsOfCluster), builder.WithPredicates(pauseChanged)).
		WithOptions(condition.Options(1)). // A second worker could give an address twice.
		Complete(r)
}

func referredPool(_ context.Context, obj client.Object) []ctrl.Request {
	if key, ours := poolOf(obj); ours {
		return []ctrl.Request{{NamespacedName: key}}
	}
	return nil
}

func (r *Reconciler) poolsNearPool(ctx context.Context, obj client.Object) []ctrl.Request {
	changed := obj.(*v1alpha1.AddressPool)
	return r.poolsWhere(ctx, func(_ poolSet, pool *v1alpha1.AddressPool) bool {
		carved := pool.Namespace == changed.Namespace && (pool.Spec.Parent != "" || changed.Spec.Parent != "")
		return carved || sameSegment(pool.Spec.Segment, changed.Spec.Segment)
	})
}

// poolsNearAddress adds the pools that could give the same address, or whose deletion may wait for it.
func (r *Reconciler) poolsNearAddress(ctx context.Context, obj client.Object) []ctrl.Request {
	own := referredPool(ctx, obj)
	if own == nil {
		return nil
	}
	address := obj.(*ipamv1.IPAddress)
	return append(own, r.poolsWhere(ctx, func(pools poolSet, pool *v1alpha1.AddressPool) bool {
		if !pools.binds(address, pool) {
			return false
		}
		listed, err := ParseRanges(pool.Spec.Addresses)
		return deleting(pool) || err == nil && listed.Contains(addrOf(address))
	})...)
}

func (r *Reconciler) poolsWhere(ctx context.Context, matches func(poolSet, *v1alpha1.AddressPool) bool) []ctrl.Request {
	pools, err := listPools(ctx, r.Client)
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot list AddressPools")
	}
	var requests []ctrl.Request
	for key, pool := range pools {
		if matches(pools, pool) {
			requests = append(requests, ctrl.Request{NamespacedName: key})
		}
	}
	return requests
}

func (r *Reconciler) poolsOfCluster(ctx context.Context, cluster client.Object) []ctrl.Request {
	var claims ipamv1.IPAddressClaimList
	if err := r.Client.List(ctx, &claims, client.InNamespace(cluster.GetNamespace()), client.MatchingFields{claimsByCluster: cluster.GetName()}); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot list IPAddressClaims")
	}
	var requests []ctrl.Request
	for i := range claims.Items {
		requests = append(requests, referredPool(ctx, &claims.Items[i])...)
	}
	return requests
}

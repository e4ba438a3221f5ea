package ipam

import (
	"context"
	"net/netip"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

const (
	protectFinalizer = "ipam.cluster.x-k8s.io/protect-address"
	allocationFailed = ipamv1.IPAddressClaimReadyAllocationFailedReason
)

// A lease is a claim with its IPAddress and its Cluster, each nil if there is none.
type lease struct {
	claim   *ipamv1.IPAddressClaim
	address *ipamv1.IPAddress
	cluster *clusterv1.Cluster

	// A claim that waits gets either an offer or an obstacle.
	offer    netip.Addr
	obstacle *condition.Problem
}

type leaseState int

const (
	untouchable leaseState = iota
	clusterless
	waiting
	served
	ending
	movedAway
)

func (l *lease) state() leaseState {
	_, paused := l.claim.Annotations[clusterv1.PausedAnnotation]
	clusterMissing := l.cluster == nil && clusterName(l.claim) != ""
	switch {
	case condition.Moving(l.claim) && deleting(l.claim):
		return movedAway
	case condition.Moving(l.claim) || paused || l.cluster != nil && isPaused(l.cluster):
		return untouchable
	case deleting(l.claim) && controllerutil.ContainsFinalizer(l.claim, v1alpha1.AddressInUseFinalizer):
		if l.address == nil || !controllerutil.ContainsFinalizer(l.claim, v1alpha1.Finalizer) {
			return untouchable // Nothing can be added to an object that is being deleted.
		}
		return served
	case deleting(l.claim):
		// The contract would also wait for a missing Cluster here, which would leak the address for good.
		return ending
	case clusterMissing && l.address == nil:
		return clusterless
	case clusterMissing:
		return untouchable
	case l.address == nil:
		return waiting
	}
	return served
}

func isPaused(cluster *clusterv1.Cluster) bool {
	_, annotated := cluster.Annotations[clusterv1.PausedAnnotation]
	return annotated || cluster.Spec.Paused != nil && *cluster.Spec.Paused
}

// wish is the address that the claim had, or was about to get.
func (l *lease) wish() netip.Addr { return canonical(l.claim.Annotations[addressAnnotation]) }

// settled reports whether serving the lease would write nothing. Every event asks that of all the pool's leases, so
// it copies and compares only what serving can change.
func (l *lease) settled(pool *v1alpha1.AddressPool) bool {
	if state := l.state(); state != served {
		return state == untouchable
	}
	claim, address := *l.claim, *l.address
	claim.ObjectMeta, address.ObjectMeta = withOwnMarks(claim.ObjectMeta), withOwnMarks(address.ObjectMeta)
	claim.Status.Conditions = slices.Clone(claim.Status.Conditions)
	markClaim(&claim, addrOf(&address))
	markAddress(&address, &claim, pool)
	return claim.Status.AddressRef.Name == address.Name && !condition.Set(&claim, v1alpha1.ReadyCondition, nil) &&
		sameMarks(&claim.ObjectMeta, &l.claim.ObjectMeta) && sameMarks(&address.ObjectMeta, &l.address.ObjectMeta)
}

// serve takes a lease's next step.
func (r *Reconciler) serve(ctx context.Context, s *snapshot, l *lease) (ctrl.Result, error) {
	ctx = ctrl.LoggerInto(ctx, ctrl.LoggerFrom(ctx).WithValues("claim", l.claim.Name))
	before := l.claim.DeepCopy()
	var outcome error
	switch l.state() {
	case untouchable:
		return ctrl.Result{}, nil
	case movedAway:
		return ctrl.Result{}, condition.Release(ctx, r.Client, l.claim)
	case ending:
		if outcome = r.release(ctx, l); outcome == nil {
			return ctrl.Result{}, nil
		}
	case clusterless:
		outcome = condition.Blocked(allocationFailed, "AddressPool %s gives no address while Cluster %s does not exist; create it or delete this claim",
			s.key.Name, clusterName(l.claim))
	case waiting:
		outcome = r.give(ctx, s, l)
	case served:
		outcome = r.bind(ctx, s, l)
	}
	return condition.Finish(ctx, r.Client, before, l.claim, outcome)
}

func (r *Reconciler) give(ctx context.Context, s *snapshot, l *lease) error {
	l.claim.Status.AddressRef = ipamv1.IPAddressReference{}
	if l.obstacle != nil {
		return l.obstacle
	}
	if err := condition.Save(ctx, r.Client, l.claim, func() { markClaim(l.claim, l.offer) }); err != nil {
		return err
	}
	address := &ipamv1.IPAddress{
		ObjectMeta: metav1.ObjectMeta{Namespace: l.claim.Namespace, Name: l.claim.Name},
		Spec: ipamv1.IPAddressSpec{
			ClaimRef: ipamv1.IPAddressClaimReference{Name: l.claim.Name},
			PoolRef:  l.claim.Spec.PoolRef,
			Address:  l.offer.String(),
			Prefix:   new(s.pool.Spec.Prefix),
			Gateway:  gatewayOf(s.pool),
		},
	}
	markAddress(address, l.claim, s.pool)
	switch err := r.Client.Create(ctx, address); {
	case apierrors.IsAlreadyExists(err):
		return condition.Blocked(allocationFailed, "AddressPool %s cannot create IPAddress %s: that name is taken; delete that IPAddress or rename the claim",
			s.key.Name, address.Name).Polled()
	case err != nil:
		return condition.Blocked(allocationFailed, "AddressPool %s cannot create IPAddress %s: %v", s.key.Name, address.Name, err).Polled()
	}
	l.address, l.claim.Status.AddressRef.Name = address, address.Name
	return nil
}

// bind ties a claim to the IPAddress that it has, putting back whatever a restore or a crash left out.
func (r *Reconciler) bind(ctx context.Context, s *snapshot, l *lease) error {
	addr := addrOf(l.address)
	if err := condition.Save(ctx, r.Client, l.claim, func() { markClaim(l.claim, addr) }); err != nil {
		return err
	}
	if err := condition.Save(ctx, r.Client, l.address, func() { markAddress(l.address, l.claim, s.pool) }); err != nil {
		return err
	}
	if l.claim.Status.AddressRef.Name == "" && len(s.holders[addr]) > 1 {
		return condition.Blocked(allocationFailed, "%s from AddressPool %s is also in another IPAddress on its segment; delete one of the two claims",
			addr, s.key.Name).Polled()
	}
	l.claim.Status.AddressRef.Name = l.address.Name
	return nil
}

func (r *Reconciler) release(ctx context.Context, l *lease) error {
	if l.address != nil {
		if err := r.unprotect(ctx, l.address); err != nil {
			return err
		}
		if err := r.Client.Delete(ctx, l.address, client.Preconditions{UID: &l.address.UID}); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return condition.Release(ctx, r.Client, l.claim)
}

func (r *Reconciler) unprotect(ctx context.Context, address *ipamv1.IPAddress) error {
	return client.IgnoreNotFound(condition.Save(ctx, r.Client, address, func() { controllerutil.RemoveFinalizer(address, protectFinalizer) }))
}

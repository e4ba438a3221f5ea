package ipam

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

const (
	poolKind = "AddressPool"
	// parallelClaims is how many of a pool's claims are written at once.
	parallelClaims = 8
)

// Reconciler serves IPAddressClaims from AddressPools, a whole pool in each pass.
//
// No address is given twice because passes run one at a time, and each decides on what the API server itself says.
// The cache only tells whether there is anything to decide. Nothing is kept between passes, so the process may stop
// anywhere; but only one may run, as leader election ensures.
type Reconciler struct {
	// Client reads from the manager's cache.
	Client client.Client
	// APIReader reads from the API server.
	APIReader client.Reader
}

// Reconcile brings a pool and its claims up to date. The pool need not exist.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	s, err := read(ctx, r.Client, req.NamespacedName, client.MatchingFields{claimsByPool: req.Name})
	if err != nil {
		return ctrl.Result{}, err
	}
	settled := s.settled()
	if !settled && !s.trivial() {
		if s, err = read(ctx, r.APIReader, req.NamespacedName); err != nil {
			return ctrl.Result{}, err
		}
	}
	before := s.pool.DeepCopy()
	if err := r.preparePool(ctx, s); err != nil {
		return condition.Finish(ctx, r.Client, before, s.pool, err)
	}
	outcome := s.plan()
	if settled {
		return r.finishPool(ctx, s, before, outcome)
	}
	claimsResult, claimsErr := r.serveAll(ctx, s)
	result, err := r.finishPool(ctx, s, before, outcome)
	if err := errors.Join(claimsErr, err); err != nil {
		return ctrl.Result{}, err
	}
	return cmp.Or(claimsResult, result), nil
}

// preparePool holds the pool before it gives an address, and notes an address as freed before it is.
func (r *Reconciler) preparePool(ctx context.Context, s *snapshot) error {
	if s.pool == nil || deleting(s.pool) {
		return nil
	}
	return condition.Save(ctx, r.Client, s.pool, func() {
		controllerutil.AddFinalizer(s.pool, v1alpha1.Finalizer)
		if releasing := s.releasing(); len(releasing) > 0 {
			var texts []string
			for _, addr := range remember(freedBy(s.pool), releasing...) {
				texts = append(texts, addr.String())
			}
			metav1.SetMetaDataAnnotation(&s.pool.ObjectMeta, freedAnnotation, strings.Join(texts, " "))
		}
	})
}

// serveAll lets no claim's failure hold up another.
func (r *Reconciler) serveAll(ctx context.Context, s *snapshot) (ctrl.Result, error) {
	var errs []error
	for _, address := range s.discarded() {
		errs = append(errs, r.unprotect(ctx, address))
	}
	results := make([]ctrl.Result, len(s.leases))
	var group errgroup.Group
	group.SetLimit(parallelClaims)
	for i, l := range s.leases {
		group.Go(func() (err error) {
			results[i], err = r.serve(ctx, s, l)
			return err
		})
	}
	err := errors.Join(append(errs, group.Wait())...)
	return cmp.Or(results...), err
}

func (r *Reconciler) finishPool(ctx context.Context, s *snapshot, before *v1alpha1.AddressPool, outcome error) (ctrl.Result, error) {
	if s.pool == nil {
		return ctrl.Result{}, nil
	}
	if deleting(s.pool) {
		outstanding := s.outstanding()
		if len(outstanding) == 0 || condition.Moving(s.pool) {
			return ctrl.Result{}, condition.Release(ctx, r.Client, s.pool)
		}
		outcome = condition.Blocked(reasonDeleting, "it stays until IPAddress %s is released; delete each one's claim, or the IPAddress itself if it has none",
			briefly(outstanding))
	}
	return condition.Finish(ctx, r.Client, before, s.pool, outcome)
}

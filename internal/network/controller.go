package network

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/site"
)

// parallelWrites is how many of a zone's networks are written at once.
const parallelWrites = 8

// Reconciler keeps ProxmoxNetworkZones and their ProxmoxNetworks, a whole zone in each pass.
//
// No VLAN is given twice because passes run one at a time, and each decides on what the API server itself says. A VLAN
// is saved in spec, then confirmed in status, then granted in Proxmox; it is given back in the opposite order.
type Reconciler struct {
	Client    client.Client
	APIReader client.Reader
	Sites     *site.Registry
}

// SetupWithManager registers the controller, with one worker because a quota spans zones.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	everyZone := handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, _ client.Object) []ctrl.Request {
		return condition.Requests(ctx, r.Client, &v1alpha1.ProxmoxNetworkZoneList{}, func(*v1alpha1.ProxmoxNetworkZone) bool { return true })
	})
	zoneOf := func(network *v1alpha1.ProxmoxNetwork) client.ObjectKey {
		return client.ObjectKey{Name: network.Spec.Zone}
	}
	readiness := builder.WithPredicates(condition.ReadinessChanged())
	finalizers := predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return !slices.Equal(e.ObjectOld.GetFinalizers(), e.ObjectNew.GetFinalizers())
	}}
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.ProxmoxNetworkZone{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&v1alpha1.ProxmoxNetwork{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, network client.Object) []ctrl.Request {
			return []ctrl.Request{{NamespacedName: zoneOf(network.(*v1alpha1.ProxmoxNetwork))}}
		}), builder.WithPredicates(predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, finalizers))).
		Watches(&v1alpha1.AddressPool{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, pool client.Object) []ctrl.Request {
			if zone := pool.GetLabels()[zoneLabel]; zone != "" {
				return []ctrl.Request{{NamespacedName: client.ObjectKey{Name: zone}}}
			}
			return nil
		}), readiness).
		Watches(&v1alpha1.ProxmoxMachine{}, Vacated(r.Client, zoneOf)).
		Watches(&v1alpha1.ProxmoxSite{}, everyZone, readiness).
		Watches(&v1alpha1.ProxmoxTenant{}, everyZone, readiness).
		Watches(&corev1.Namespace{}, everyZone, builder.WithPredicates(predicate.LabelChangedPredicate{})).
		WithOptions(condition.Options(1)).
		Complete(r)
}

// Reconcile brings a zone and its networks up to date. The zone need not exist.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	zone := &v1alpha1.ProxmoxNetworkZone{}
	if err := r.APIReader.Get(ctx, req.NamespacedName, zone); apierrors.IsNotFound(err) {
		return ctrl.Result{}, r.serveOrphans(ctx, req.Name)
	} else if err != nil {
		return ctrl.Result{}, err
	}
	if condition.Moving(zone) && !zone.DeletionTimestamp.IsZero() {
		return ctrl.Result{}, condition.Release(ctx, r.Client, zone)
	}
	before := zone.DeepCopy()
	l, err := r.serve(ctx, zone)
	if err != nil {
		return condition.Finish(ctx, r.Client, before, zone, site.Explain(err))
	}
	if !zone.DeletionTimestamp.IsZero() && len(l.claims) == 0 {
		return ctrl.Result{}, condition.Release(ctx, r.Client, zone)
	}
	result, err := condition.Finish(ctx, r.Client, before, zone, l.problem())
	if slices.ContainsFunc(l.claims, func(c *claim) bool { return c.problem != nil && condition.From(c.problem).Poll }) {
		result = condition.Retry()
	}
	return result, err
}

func (r *Reconciler) serve(ctx context.Context, zone *v1alpha1.ProxmoxNetworkZone) (*ledger, error) {
	if zone.DeletionTimestamp.IsZero() {
		if err := condition.Hold(ctx, r.Client, zone); err != nil {
			return nil, err
		}
	}
	l, err := r.decide(ctx, zone)
	if err != nil {
		return nil, err
	}
	declared, err := r.declare(ctx, l)
	if err != nil {
		return nil, err
	}
	saved, err := r.save(ctx, l)
	if err != nil {
		return nil, err
	}
	refusal := l.refusal
	if declared || saved {
		// Only a VLAN that was saved before the tenants were read may be confirmed.
		if l, err = r.decide(ctx, zone); err != nil {
			return nil, err
		}
	}
	l.refusal = refusal
	return l, r.carryOut(ctx, l)
}

func (r *Reconciler) decide(ctx context.Context, zone *v1alpha1.ProxmoxNetworkZone) (*ledger, error) {
	l, err := r.read(ctx, zone)
	if err != nil {
		return nil, err
	}
	if !zone.DeletionTimestamp.IsZero() {
		l.closed = condition.Blocked("ZoneDeleting", "zone %s is being deleted; choose another", zone.Name)
	}
	if l.closed == nil {
		l.closed = site.Explain(r.survey(ctx, l))
	}
	allocated, free := l.decide()
	zone.Status.AllocatedVLANs, zone.Status.FreeVLANs, zone.Status.TotalVLANs = allocated, free, allocated+free
	return l, nil
}

// save writes the VLANs that were picked, and reports whether there were any.
func (r *Reconciler) save(ctx context.Context, l *ledger) (bool, error) {
	changed := slices.DeleteFunc(slices.Clone(l.claims), func(c *claim) bool { return c.deleting() || c.vlan == c.Spec.VLAN && protected(c) })
	return len(changed) > 0, forEach(changed, func(c *claim) error {
		return condition.Save(ctx, r.Client, c.ProxmoxNetwork, func() {
			protect(c)
			c.Spec.VLAN = c.vlan
		})
	})
}

// serveOrphans lets the networks of a missing zone go when they are deleted. They keep what they have until then.
func (r *Reconciler) serveOrphans(ctx context.Context, name string) error {
	zone := &v1alpha1.ProxmoxNetworkZone{}
	zone.Name = name
	l, err := r.read(ctx, zone)
	if err != nil {
		return err
	}
	l.closed = condition.Blocked("ZoneNotFound", "there is no ProxmoxNetworkZone %s; ask the operator to create it", name)
	l.claims = slices.DeleteFunc(l.claims, func(c *claim) bool { return c.Status.VLAN != 0 && !c.deleting() })
	l.decide()
	for _, c := range l.claims {
		if !c.deleting() {
			c.problem = l.closed
		}
	}
	if err := r.carryOut(ctx, l); err != nil {
		return err
	}
	for _, c := range l.claims {
		if c.problem != nil && condition.From(c.problem).Poll {
			return c.problem
		}
	}
	return nil
}

// forEach goes on after a failure, so that one network does not hold up the others.
func forEach(claims []*claim, do func(*claim) error) error {
	errs := make([]error, len(claims))
	var group errgroup.Group
	group.SetLimit(parallelWrites)
	for i, c := range claims {
		group.Go(func() error {
			errs[i] = client.IgnoreNotFound(do(c))
			return nil
		})
	}
	_ = group.Wait() // The errors are in errs.
	return errors.Join(errs...)
}

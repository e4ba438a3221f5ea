// Package image turns ProxmoxImages into templates, and picks the one that a machine is cloned from.
package image

import (
	"context"
	"sync"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/site"
)

// Kind is the kind of an image.
const Kind = "ProxmoxImage"

// Reconciler keeps ProxmoxImages.
type Reconciler struct {
	Client    client.Client
	APIReader client.Reader
	Sites     *site.Registry
	// SpoolDir holds downloads while they are in use.
	SpoolDir string

	downloads  downloads
	allocating sync.Mutex
}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	specChanged := builder.WithPredicates(predicate.GenerationChangedPredicate{})
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.ProxmoxImage{}, specChanged).
		Watches(&v1alpha1.ProxmoxMachine{}, handler.EnqueueRequestsFromMapFunc(awaitedBy), specChanged).
		Watches(&v1alpha1.ProxmoxMachine{}, r.useChanges(), specChanged).
		Watches(&v1alpha1.ProxmoxMachineTemplate{}, r.useChanges(), specChanged).
		Watches(&v1alpha1.ProxmoxTenant{}, r.useChanges(), specChanged).
		Watches(&v1alpha1.ProxmoxNetworkZone{}, r.useChanges(), specChanged).
		Watches(&v1alpha1.ProxmoxSite{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, s client.Object) []ctrl.Request {
			return r.onSite(ctx, s.GetName())
		}), builder.WithPredicates(condition.ReadinessChanged())).
		WatchesRawSource(r.Sites.Changes(func(ctx context.Context, change site.Change) []ctrl.Request {
			if !change.Layout && !change.Templates {
				return nil
			}
			return r.onSite(ctx, change.Site)
		})).
		WithOptions(condition.Options(4)).
		Complete(r)
}

func awaitedBy(_ context.Context, machine client.Object) []ctrl.Request {
	p := machine.(*v1alpha1.ProxmoxMachine).Spec.Placement
	if p == nil || p.Image == "" || p.Template != nil {
		return nil
	}
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Name: p.Image}}}
}

func (r *Reconciler) onSite(ctx context.Context, name string) []ctrl.Request {
	return condition.Requests(ctx, r.Client, &v1alpha1.ProxmoxImageList{}, func(i *v1alpha1.ProxmoxImage) bool { return i.Spec.Site == name })
}

// Reconcile gives one image the templates that it needs.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	image := &v1alpha1.ProxmoxImage{}
	if err := r.APIReader.Get(ctx, req.NamespacedName, image); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	before := image.DeepCopy()
	var outcome error
	if image.DeletionTimestamp.IsZero() {
		outcome = r.provide(ctx, before, image)
	} else if outcome = r.remove(ctx, image); outcome == nil {
		r.downloads.drop(image.Name)
		return ctrl.Result{}, condition.Release(ctx, r.Client, image)
	}
	result, err := condition.Finish(ctx, r.Client, before, image, site.Explain(outcome))
	if err == nil && result.IsZero() {
		result.RequeueAfter = soonest(r.downloads.expire(image.Name), untilCollection(image))
	}
	return result, err
}

// soonest returns the shorter of two delays, where 0 is never.
func soonest(a, b time.Duration) time.Duration {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

func (r *Reconciler) provide(ctx context.Context, before, image *v1alpha1.ProxmoxImage) error {
	if err := condition.Identify(ctx, r.Client, image, &image.Spec.ID); err != nil {
		return err
	}
	s, err := r.Sites.OpenReady(ctx, image.Spec.Site)
	if err != nil {
		return err
	}
	inventory, err := s.Inventory(ctx)
	if err != nil {
		return err
	}
	image.Status.Tags = ownTags(image)
	if image.Spec.URL == "" {
		return findExisting(ctx, s, inventory, image)
	}
	if err := s.NeedOperator("an image from a URL"); err != nil {
		return err
	}
	return (&build{Reconciler: r, before: before, image: image, site: s, inventory: inventory}).run(ctx)
}

func (r *Reconciler) remove(ctx context.Context, image *v1alpha1.ProxmoxImage) error {
	if condition.Moving(image) || len(image.Spec.Templates) == 0 {
		return nil
	}
	machines, err := machinesOf(ctx, r.APIReader, image)
	if err != nil {
		return err
	}
	if len(machines) > 0 {
		names := make([]string, len(machines))
		for i, machine := range machines {
			names[i] = machine.Namespace + "/" + machine.Name
		}
		return condition.Blocked("InUse", "the image is being deleted; first replace or delete the machines made from it: %s", condition.List(names)).Polled()
	}
	s, err := r.Sites.OpenForCleanup(ctx, image.Spec.Site)
	if s == nil {
		return err
	}
	image.Status.Templates = nil
	for _, t := range image.Spec.Templates {
		if err := guestOf(s, image, t).Abandon(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Package image turns ProxmoxImages into templates, and picks the one that a machine is cloned from.
package image

import (
	"cmp"
	"context"
	"slices"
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
	sightings  site.Sightings
}

// build is one reconcile of an image.
type build struct {
	*Reconciler
	before, image *v1alpha1.ProxmoxImage
	site          *site.Site
	inventory     *site.Inventory
	// lookAgain asks for another reconcile of an image that is fine for now.
	lookAgain time.Duration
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
	b := &build{Reconciler: r, before: image.DeepCopy(), image: image}
	var outcome error
	if image.DeletionTimestamp.IsZero() {
		outcome = b.provide(ctx)
	} else if outcome = r.remove(ctx, image); outcome == nil {
		r.downloads.drop(image.Name)
		return ctrl.Result{}, condition.Release(ctx, r.Client, image)
	}
	result, err := condition.Finish(ctx, r.Client, b.before, image, site.Explain(outcome))
	if err == nil && result.IsZero() {
		result.RequeueAfter = soonest(b.lookAgain, r.downloads.expire(image.Name), untilCollection(image))
	}
	return result, err
}

// soonest returns the shortest delay, where 0 is never.
func soonest(delays ...time.Duration) time.Duration {
	slices.Sort(delays)
	return cmp.Or(delays...)
}

func (b *build) provide(ctx context.Context) (err error) {
	image := b.image
	if err := condition.Identify(ctx, b.Client, image, &image.Spec.ID); err != nil {
		return err
	}
	if b.site, err = b.Sites.OpenReady(ctx, image.Spec.Site); err != nil {
		return err
	}
	if b.inventory, err = b.site.Inventory(ctx); err != nil {
		return err
	}
	image.Status.Tags = ownTags(image)
	if image.Spec.URL == "" {
		return findExisting(ctx, b.site, b.inventory, image)
	}
	if err := b.site.NeedOperator("an image from a URL"); err != nil {
		return err
	}
	return b.run(ctx)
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

package site

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/proxmox"
)

const (
	rightsAge  = 20 * time.Second
	versionAge = 30 * time.Minute
)

// Uploading a disk for import came with 8.4's storage library.
var oldestProxmox = version.MajorMinor(8, 4)

// Reconciler checks ProxmoxSites. Each reconcile is also the site's one poll.
type Reconciler struct {
	Client client.Client
	Sites  *Registry
}

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.ProxmoxSite{}, builder.WithPredicates(predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{}))).
		Watches(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(r.usersOf), builder.WithPredicates(NotAClaim())).
		WithOptions(condition.Options(8)).
		Complete(r)
}

func (r *Reconciler) usersOf(ctx context.Context, secret client.Object) []ctrl.Request {
	if secret.GetNamespace() != v1alpha1.SystemNamespace {
		return nil
	}
	return condition.Requests(ctx, r.Client, &v1alpha1.ProxmoxSiteList{}, func(s *v1alpha1.ProxmoxSite) bool {
		return s.Spec.OperatorTokenSecret == secret.GetName() || s.Spec.InventoryTokenSecret == secret.GetName()
	})
}

// Reconcile polls one site.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	object := &v1alpha1.ProxmoxSite{}
	if err := r.Client.Get(ctx, req.NamespacedName, object); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	before := object.DeepCopy()
	outcome := r.check(ctx, object)
	if !object.DeletionTimestamp.IsZero() {
		held := r.heldBy(ctx, object)
		if held == nil {
			r.Sites.forget(object.Name)
			return ctrl.Result{}, condition.Release(ctx, r.Client, object)
		}
		if outcome == nil {
			outcome = held
		}
	}
	result, err := condition.Finish(ctx, r.Client, before, object, Explain(outcome))
	if err == nil && result.IsZero() {
		result.RequeueAfter = PollInterval
	}
	return result, err
}

func (r *Reconciler) check(ctx context.Context, object *v1alpha1.ProxmoxSite) error {
	if err := condition.Identify(ctx, r.Client, object, &object.Spec.InstallationID); err != nil {
		return err
	}
	s, err := r.Sites.open(ctx, object.DeepCopy())
	if err != nil {
		return err
	}
	r.rotate(ctx, s, object)
	inventory, err := s.InventoryWithin(ctx, Fresh)
	if err != nil {
		return err
	}
	if err := CheckTakeover(object, inventory); err != nil {
		return err
	}
	object.Status.Hosts = nil
	for _, name := range inventory.HostNames() {
		object.Status.Hosts = append(object.Status.Hosts, v1alpha1.SiteHost{Name: name, Online: inventory.Hosts[name].Online})
	}
	if err := s.followMaintenance(ctx, object, inventory); err != nil {
		return err
	}
	if object.Status.Version, err = s.version.get(ctx, struct{}{}, versionAge, func() (string, error) { return SupportedVersion(ctx, s.Auditor) }); err != nil {
		return err
	}
	_, err = s.privileges.get(ctx, struct{}{}, rightsAge, func() (struct{}, error) {
		if !s.HasOperator() {
			return struct{}{}, CheckGivenRights(ctx, s.Auditor, InventoryRights())
		}
		if err := CheckRights(ctx, s.Auditor, InventoryRights()); err != nil {
			return struct{}{}, err
		}
		return struct{}{}, CheckRights(ctx, s.Operator, OperatorRights(object.Spec.Templates))
	})
	if err != nil {
		return err
	}
	if !s.HasOperator() {
		return checkTemplatePool(inventory, object.Spec.Templates.Pool)
	}
	return s.prepare(ctx, object, inventory)
}

// rotate advances the rotation of the site's own tokens. The site's poll brings it back.
func (r *Reconciler) rotate(ctx context.Context, s *Site, object *v1alpha1.ProxmoxSite) {
	rotations, _, err := s.Rotations(ctx, r.Client, func(ctx context.Context) (proxmox.Token, error) {
		if secret := object.Spec.TokenRotation.AdminTokenSecret; secret != "" {
			return ReadToken(ctx, r.Client, secret)
		}
		return proxmox.Token{}, condition.Blocked("NeedsAdministrator", "that takes an administrator's token; run `moorage rotate site %s`, or set spec.tokenRotation.adminTokenSecret", object.Name)
	})
	for _, rotation := range rotations {
		_, problem := rotation.Advance(ctx)
		if err == nil || problem != nil && condition.From(err).Progress {
			err = problem
		}
	}
	if err != nil || len(rotations) > 0 {
		ReportRotation(ctx, object, err)
	}
}

// SupportedVersion returns Proxmox VE's version, with an error if Moorage cannot work with it.
func SupportedVersion(ctx context.Context, api *proxmox.Client) (string, error) {
	text, err := api.Version(ctx)
	if err != nil {
		return "", err
	}
	if parsed, err := version.ParseGeneric(text); err != nil || parsed.LessThan(oldestProxmox) {
		return text, condition.Blocked("UnsupportedVersion", "Proxmox VE %s cannot import uploaded disks; upgrade to %s or later", text, oldestProxmox).Polled()
	}
	return text, nil
}

// heldBy names the tenants and images that still need the site to clean up.
func (r *Reconciler) heldBy(ctx context.Context, object *v1alpha1.ProxmoxSite) error {
	var tenants v1alpha1.ProxmoxTenantList
	var images v1alpha1.ProxmoxImageList
	for _, list := range []client.ObjectList{&tenants, &images} {
		if err := r.Client.List(ctx, list); err != nil {
			return err
		}
	}
	var users []string
	for _, tenant := range tenants.Items {
		if tenant.Spec.Site == object.Name {
			users = append(users, "ProxmoxTenant "+tenant.Name)
		}
	}
	for _, image := range images.Items {
		if image.Spec.Site == object.Name {
			users = append(users, "ProxmoxImage "+image.Name)
		}
	}
	if users == nil {
		return nil
	}
	return condition.Blocked("InUse", "the site is being deleted; first delete %s", condition.List(users)).Polled()
}

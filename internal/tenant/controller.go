package tenant

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/site"
)

// recheckInterval bounds how long a change made by hand in Proxmox stands. A machine that runs into one prompts a check at once.
const recheckInterval = 2 * time.Hour

// warningInterval is how long a warning may outlast its cause.
const warningInterval = 5 * time.Minute

// Reconciler keeps ProxmoxTenants.
type Reconciler struct {
	Client    client.Client
	APIReader client.Reader
	Sites     *site.Registry
}

// Reconcile brings one tenant's objects in Proxmox in line with its grant.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	t := &v1alpha1.ProxmoxTenant{}
	if err := r.APIReader.Get(ctx, req.NamespacedName, t); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	before := t.DeepCopy()
	again := r.rotate(ctx, t)
	var outcome error
	if t.DeletionTimestamp.IsZero() {
		outcome = r.provide(ctx, t)
	} else if outcome = r.remove(ctx, t); outcome == nil {
		return ctrl.Result{}, condition.Release(ctx, r.Client, t)
	}
	result, err := condition.Finish(ctx, r.Client, before, t, site.Explain(outcome))
	if err == nil && result.IsZero() {
		result.RequeueAfter = wait.Jitter(recheckInterval, 1)
		if meta.IsStatusConditionFalse(t.Status.Conditions, v1alpha1.AddressFilterCondition) {
			result.RequeueAfter = warningInterval
		}
		if again > 0 {
			result.RequeueAfter = min(result.RequeueAfter, again)
		}
	}
	return result, err
}

func (r *Reconciler) provide(ctx context.Context, t *v1alpha1.ProxmoxTenant) error {
	err := condition.Save(ctx, r.Client, t, func() {
		controllerutil.AddFinalizer(t, v1alpha1.Finalizer)
		t.Spec.Pool = cmp.Or(t.Spec.Pool, DefaultPool(t.Name))
	})
	if err != nil {
		return err
	}
	if err := r.ensureNamespace(ctx, t); err != nil {
		return err
	}
	s, err := r.Sites.OpenReady(ctx, t.Spec.Site)
	if err != nil {
		return err
	}
	if err := r.admit(ctx, s, t); err != nil {
		return err
	}
	reportFirewall(ctx, s, t)
	return r.ensurePools(ctx, t, t.Spec.Networks)
}

// ensureNamespace creates the tenant's namespace. Moorage never deletes it, since it may hold the user's own objects.
func (r *Reconciler) ensureNamespace(ctx context.Context, t *v1alpha1.ProxmoxTenant) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: t.Name}}
	if err := r.Client.Get(ctx, client.ObjectKeyFromObject(namespace), namespace); !apierrors.IsNotFound(err) {
		return err
	}
	return client.IgnoreAlreadyExists(r.Client.Create(ctx, namespace))
}

// admit returns nil once the grant is sound, and the tenant's token can use all of it.
func (r *Reconciler) admit(ctx context.Context, s *site.Site, t *v1alpha1.ProxmoxTenant) error {
	if t.Spec.Existing != nil {
		if err := r.check(ctx, s, t); err != nil {
			return err
		}
		return r.checkExisting(ctx, s, t)
	}
	if err := s.NeedOperator("a tenant without spec.existing"); err != nil {
		return err
	}
	if problem := r.check(ctx, s, t); problem != nil {
		// What a grant no longer gives is taken away even while the rest of it cannot be met.
		return cmp.Or(r.revokeUngranted(ctx, s, t), problem)
	}
	return r.ensureAccess(ctx, s, t)
}

func (r *Reconciler) check(ctx context.Context, s *site.Site, t *v1alpha1.ProxmoxTenant) error {
	var tenants v1alpha1.ProxmoxTenantList
	if err := r.Client.List(ctx, &tenants); err != nil {
		return err
	}
	if err := CheckClashes(t, s.Object.Spec.Templates, tenants.Items); err != nil {
		return err
	}
	t.Status.VMIDs = t.Spec.VMIDs
	if err := checkVLANs(ctx, r.APIReader, t); err != nil {
		return err
	}
	return checkResources(ctx, s, t)
}

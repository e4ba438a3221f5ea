package tenant

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/site"
)

// recheckInterval bounds how long a change made by hand in Proxmox stands. A machine that runs into one prompts a check at once.
const recheckInterval = 2 * time.Hour

// warningInterval is how long a warning may outlast its cause.
const warningInterval = 5 * time.Minute

const inUseReason = "InUse"

// Reconciler keeps ProxmoxTenants.
type Reconciler struct {
	Client    client.Client
	APIReader client.Reader
	Sites     *site.Registry
}

// SetupWithManager registers the controller. A reconcile costs several Proxmox calls, so the watches are narrow.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	readiness := builder.WithPredicates(condition.ReadinessChanged())
	newlyRefused := builder.WithPredicates(predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return !slices.Equal(refusals(e.ObjectOld), refusals(e.ObjectNew))
	}})
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.ProxmoxTenant{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Owns(&v1alpha1.AddressPool{}, readiness).
		Watches(&v1alpha1.ProxmoxSite{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, s client.Object) []ctrl.Request {
			return r.onSite(ctx, s.GetName())
		}), builder.WithPredicates(predicate.Or(condition.ReadinessChanged(), rotationChanged()))).
		Watches(&v1alpha1.ProxmoxMachine{}, handler.EnqueueRequestsFromMapFunc(refused), newlyRefused).
		Watches(&v1alpha1.ProxmoxVolume{}, handler.EnqueueRequestsFromMapFunc(refused), newlyRefused).
		Watches(&v1alpha1.ProxmoxSnapshot{}, handler.EnqueueRequestsFromMapFunc(refused), newlyRefused).
		Watches(&v1alpha1.ProxmoxNetwork{}, handler.Funcs{DeleteFunc: networkTornAway}).
		Watches(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(r.holderOf), builder.WithPredicates(site.NotAClaim())).
		WatchesRawSource(r.Sites.Changes(func(ctx context.Context, change site.Change) []ctrl.Request {
			if !change.Layout {
				return nil
			}
			return r.onSite(ctx, change.Site)
		})).
		WithOptions(condition.Options(4)).
		Complete(r)
}

func (r *Reconciler) onSite(ctx context.Context, name string) []ctrl.Request {
	return condition.Requests(ctx, r.Client, &v1alpha1.ProxmoxTenantList{}, func(t *v1alpha1.ProxmoxTenant) bool { return t.Spec.Site == name })
}

func (r *Reconciler) holderOf(ctx context.Context, secret client.Object) []ctrl.Request {
	if secret.GetNamespace() != v1alpha1.SystemNamespace {
		return nil
	}
	return condition.Requests(ctx, r.Client, &v1alpha1.ProxmoxTenantList{}, func(t *v1alpha1.ProxmoxTenant) bool { return TokenSecret(t) == secret.GetName() })
}

// refusals lists what an object's conditions say about its tenant's token. A volume's attachment has its own.
func refusals(obj client.Object) (messages []string) {
	for _, c := range obj.(condition.Object).GetConditions() {
		if c.Reason == site.TokenRefusedReason || c.Reason == site.MissingPrivilegeReason {
			messages = append(messages, c.Message)
		}
	}
	return messages
}

func refused(_ context.Context, obj client.Object) []ctrl.Request {
	if refusals(obj) == nil {
		return nil
	}
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Name: obj.GetNamespace()}}}
}

// networkTornAway takes back the right to a VLAN whose ProxmoxNetwork went without its finalizer.
func networkTornAway(_ context.Context, e event.DeleteEvent, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) {
	if network := e.Object.(*v1alpha1.ProxmoxNetwork); network.Status.VLAN != 0 && !condition.Moving(network) {
		queue.Add(ctrl.Request{NamespacedName: client.ObjectKey{Name: network.Namespace}})
	}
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

func (r *Reconciler) remove(ctx context.Context, t *v1alpha1.ProxmoxTenant) error {
	if condition.Moving(t) || !controllerutil.ContainsFinalizer(t, v1alpha1.Finalizer) {
		return nil
	}
	if err := r.heldBy(ctx, t); err != nil {
		return err
	}
	s, err := openIfMade(ctx, r.APIReader, r.Sites, t)
	if err != nil {
		return err
	}
	if s != nil {
		if err := r.removeAccess(ctx, s, t); err != nil {
			return err
		}
	}
	return r.ensurePools(ctx, t, nil)
}

// heldBy names the clusters, machines, volumes, snapshots and networks that still need the tenant's token.
func (r *Reconciler) heldBy(ctx context.Context, t *v1alpha1.ProxmoxTenant) error {
	var clusters v1alpha1.ProxmoxClusterList
	var machines v1alpha1.ProxmoxMachineList
	var volumes v1alpha1.ProxmoxVolumeList
	var snapshots v1alpha1.ProxmoxSnapshotList
	var networks v1alpha1.ProxmoxNetworkList
	for _, list := range []client.ObjectList{&clusters, &machines, &volumes, &snapshots, &networks} {
		if err := r.APIReader.List(ctx, list, client.InNamespace(t.Name)); err != nil {
			return err
		}
	}
	var held []string
	for _, cluster := range clusters.Items {
		held = append(held, "cluster "+cluster.Name)
	}
	for _, machine := range machines.Items {
		switch replica := machine.Spec.Replica(); {
		case replica == nil:
			held = append(held, "machine "+machine.Name)
		case machine.Retired():
			held = append(held, "the disks kept by machine "+machine.Name)
		case !slices.Contains(held, "instance "+replica.Instance):
			held = append(held, "instance "+replica.Instance)
		}
	}
	for _, volume := range volumes.Items {
		held = append(held, "volume "+volume.Name)
	}
	for _, snapshot := range snapshots.Items {
		held = append(held, "snapshot "+snapshot.Name)
	}
	for _, network := range networks.Items {
		held = append(held, network.Describe())
	}
	if held == nil {
		return nil
	}
	return condition.Blocked(inUseReason, "the tenant is being deleted; first delete, in namespace %s: %s", t.Name, condition.List(held)).Polled()
}

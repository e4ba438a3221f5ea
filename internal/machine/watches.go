package machine

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/turns"
)

const (
	// workers is high because a reconcile waits for its Proxmox tasks. The site's limits are what bounds the load.
	workers   = 256
	laneWidth = 64
)

// SetupWithManager registers the controller.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	if err := indexUserData(mgr.GetFieldIndexer()); err != nil {
		return err
	}
	specChanged := predicate.GenerationChangedPredicate{}
	// Its own status must not wake a machine, or a failing one would skip its back-off.
	ownChange := predicate.Or[client.Object](specChanged, predicate.AnnotationChangedPredicate{}, predicate.Funcs{
		UpdateFunc: func(e event.UpdateEvent) bool {
			return len(e.ObjectOld.GetOwnerReferences()) != len(e.ObjectNew.GetOwnerReferences()) || e.ObjectNew.(*v1alpha1.ProxmoxMachine).GetConditions() == nil
		},
	})
	all := func(*v1alpha1.ProxmoxMachine) bool { return true }
	lanes := turns.NewLanes(reconcile.Func(r.onceOwned), workers, laneWidth, r.laneOf)
	return r.watchFilters(ctrl.NewControllerManagedBy(mgr)).
		For(&v1alpha1.ProxmoxMachine{}, builder.WithPredicates(ownChange)).
		Owns(&ipamv1.IPAddressClaim{}).
		Watches(&clusterv1.Machine{}, handler.EnqueueRequestsFromMapFunc(machineOf), builder.WithPredicates(specChanged)).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(r.members), builder.WithPredicates(specChanged)).
		Watches(&v1alpha1.ProxmoxCluster{}, handler.EnqueueRequestsFromMapFunc(r.members), builder.WithPredicates(specChanged)).
		Watches(&v1alpha1.ProxmoxSite{}, r.machines(client.Object.GetNamespace, unstarted), builder.WithPredicates(specChanged)).
		Watches(&v1alpha1.ProxmoxSite{}, r.machines(client.Object.GetNamespace, all), builder.WithPredicates(site.MaintenanceChanged())).
		Watches(&v1alpha1.ProxmoxTenant{}, r.machines(client.Object.GetName, func(m *v1alpha1.ProxmoxMachine) bool { return condition.Of(m) != nil }),
			builder.WithPredicates(condition.ReadinessChanged())).
		Watches(&v1alpha1.ProxmoxImage{}, r.machines(client.Object.GetNamespace, unstarted)).
		Watches(&v1alpha1.ProxmoxNetwork{}, r.machines(client.Object.GetNamespace, unstarted)).
		Watches(&v1alpha1.ProxmoxNetworkZone{}, r.machines(client.Object.GetNamespace, unstarted), builder.WithPredicates(specChanged)).
		Watches(&corev1.Secret{}, seededFrom(mgr.GetCache())).
		WatchesRawSource(r.Sites.Changes(r.affectedBy)).
		WatchesRawSource(lanes).
		WithOptions(condition.Options(workers)).
		Complete(lanes)
}

// laneOf keeps a tenant's new machines from holding up its deletions, and either from holding up its running ones.
func (r *Reconciler) laneOf(ctx context.Context, req ctrl.Request) turns.Lane {
	lane, machine := turns.Lane{Tenant: req.Namespace, Work: "follow"}, &v1alpha1.ProxmoxMachine{}
	switch err := r.Client.Get(ctx, req.NamespacedName, machine, client.UnsafeDisableDeepCopy); {
	case err != nil:
	case !machine.DeletionTimestamp.IsZero():
		lane.Work = "delete"
	case machine.Spec.ProviderID == "":
		lane.Work = "make"
	}
	return lane
}

// onceOwned leaves a MachineSet's new machine alone until its Machine has taken it over, a moment later. Saying that it
// waits would set off a write by each controller above it.
func (r *Reconciler) onceOwned(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	m := &v1alpha1.ProxmoxMachine{}
	if err := r.Client.Get(ctx, req.NamespacedName, m, client.UnsafeDisableDeepCopy); err == nil && m.Spec.ID == "" && m.GetConditions() == nil &&
		len(m.OwnerReferences) == 1 && m.OwnerReferences[0].Kind == "MachineSet" {
		return ctrl.Result{}, nil
	}
	return r.Reconcile(ctx, req)
}

// members wakes the machines of a Cluster or of its ProxmoxCluster, and any that may turn out to be.
func (r *Reconciler) members(ctx context.Context, obj client.Object) []ctrl.Request {
	cluster := obj.GetLabels()[clusterv1.ClusterNameLabel]
	if _, itself := obj.(*clusterv1.Cluster); itself {
		cluster = obj.GetName()
	}
	return condition.Requests(ctx, r.Client, &v1alpha1.ProxmoxMachineList{}, func(m *v1alpha1.ProxmoxMachine) bool {
		own := m.Labels[clusterv1.ClusterNameLabel]
		return own == cluster || own == "" || cluster == ""
	}, client.InNamespace(obj.GetNamespace()))
}

// machines wakes those affected in an object's namespace, or in all if that is empty.
func (r *Reconciler) machines(namespace func(client.Object) string, affected func(*v1alpha1.ProxmoxMachine) bool) handler.EventHandler {
	return condition.Wake(r.Client, &v1alpha1.ProxmoxMachineList{}, namespace, affected)
}

// userDataIndex finds Cluster API's Machines, and standalone machines, by the Secret with their user data.
const userDataIndex = "machine.moorage.dev/user-data"

func indexUserData(indexer client.FieldIndexer) error {
	return errors.Join(
		indexer.IndexField(context.Background(), &clusterv1.Machine{}, userDataIndex, func(owner client.Object) []string {
			return []string{ptr.Deref(owner.(*clusterv1.Machine).Spec.Bootstrap.DataSecretName, "")}
		}),
		indexer.IndexField(context.Background(), &v1alpha1.ProxmoxMachine{}, userDataIndex, func(machine client.Object) []string {
			return []string{userDataSecret(machine.(*v1alpha1.ProxmoxMachine), nil)}
		}),
	)
}

// seededFrom wakes the machines that wait for a Secret as their user data.
func seededFrom(cache client.Reader) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, secret client.Object) []ctrl.Request {
		naming := []client.ListOption{client.InNamespace(secret.GetNamespace()), client.MatchingFields{userDataIndex: secret.GetName()}}
		requests := condition.Requests(ctx, cache, &v1alpha1.ProxmoxMachineList{}, unstarted, naming...)
		var owners clusterv1.MachineList
		if err := cache.List(ctx, &owners, append(naming, client.UnsafeDisableDeepCopy)...); err != nil && ctx.Err() == nil {
			ctrl.LoggerFrom(ctx).Error(err, "Cannot list the Machines of a Secret")
		}
		for i := range owners.Items {
			if owner := &owners.Items[i]; owner.Spec.ProviderID == "" {
				requests = append(requests, machineOf(ctx, owner)...)
			}
		}
		return requests
	})
}

var machineOf = util.MachineToInfrastructureMapFunc(v1alpha1.GroupVersion.WithKind(kind))

func unstarted(m *v1alpha1.ProxmoxMachine) bool { return m.Spec.ProviderID == "" }

func (r *Reconciler) affectedBy(ctx context.Context, change site.Change) []ctrl.Request {
	return condition.Requests(ctx, r.Client, &v1alpha1.ProxmoxMachineList{}, func(m *v1alpha1.ProxmoxMachine) bool {
		return change.Layout || m.Spec.ProviderID != "" && m.Spec.Placement != nil && change.Guests[int(m.Spec.Placement.VMID)]
	})
}

package machine

import (
	"context"

	corev1 "k8s.io/api/core/v1"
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
	specChanged := predicate.GenerationChangedPredicate{}
	// Its own status must not wake a machine, or a failing one would skip its back-off.
	ownChange := predicate.Or[client.Object](specChanged, predicate.AnnotationChangedPredicate{}, predicate.Funcs{
		UpdateFunc: func(e event.UpdateEvent) bool {
			return len(e.ObjectOld.GetOwnerReferences()) != len(e.ObjectNew.GetOwnerReferences()) || e.ObjectNew.(*v1alpha1.ProxmoxMachine).GetConditions() == nil
		},
	})
	unstarted := func(m *v1alpha1.ProxmoxMachine) bool { return m.Spec.ProviderID == "" }
	all := func(*v1alpha1.ProxmoxMachine) bool { return true }
	lanes := turns.NewLanes(reconcile.Func(r.onceOwned), workers, laneWidth, r.laneOf)
	return r.watchFilters(ctrl.NewControllerManagedBy(mgr)).
		For(&v1alpha1.ProxmoxMachine{}, builder.WithPredicates(ownChange)).
		Owns(&ipamv1.IPAddressClaim{}).
		Watches(&clusterv1.Machine{}, handler.EnqueueRequestsFromMapFunc(util.MachineToInfrastructureMapFunc(v1alpha1.GroupVersion.WithKind(kind))),
			builder.WithPredicates(specChanged)).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(r.members), builder.WithPredicates(specChanged)).
		Watches(&v1alpha1.ProxmoxCluster{}, handler.EnqueueRequestsFromMapFunc(r.members), builder.WithPredicates(specChanged)).
		Watches(&v1alpha1.ProxmoxSite{}, r.machines(client.Object.GetNamespace, unstarted), builder.WithPredicates(specChanged)).
		Watches(&v1alpha1.ProxmoxSite{}, r.machines(client.Object.GetNamespace, all), builder.WithPredicates(site.MaintenanceChanged())).
		Watches(&v1alpha1.ProxmoxTenant{}, r.machines(client.Object.GetName, func(m *v1alpha1.ProxmoxMachine) bool { return condition.Of(m) != nil }),
			builder.WithPredicates(condition.ReadinessChanged())).
		Watches(&v1alpha1.ProxmoxImage{}, r.machines(client.Object.GetNamespace, unstarted)).
		Watches(&v1alpha1.ProxmoxNetwork{}, r.machines(client.Object.GetNamespace, unstarted)).
		Watches(&v1alpha1.ProxmoxNetworkZone{}, r.machines(client.Object.GetNamespace, unstarted), builder.WithPredicates(specChanged)).
		Watches(&corev1.Secret{}, handler.EnqueueRequestsFromMapFunc(r.seededFrom)).
		WatchesRawSource(r.Sites.Changes(r.affectedBy)).
		WatchesRawSource(lanes).
		WithOptions(condition.Options(workers)).
		Complete(lanes)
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
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []ctrl.Request {
		return condition.Requests(ctx, r.Client, &v1alpha1.ProxmoxMachineList{}, affected, client.InNamespace(namespace(obj)))
	})
}

// seededFrom wakes the machines that wait for a Secret as their user data.
func (r *Reconciler) seededFrom(ctx context.Context, secret client.Object) []ctrl.Request {
	return condition.Requests(ctx, r.Client, &v1alpha1.ProxmoxMachineList{}, func(m *v1alpha1.ProxmoxMachine) bool {
		if m.Spec.ProviderID != "" {
			return false
		}
		owner, _ := util.GetOwnerMachine(ctx, r.Client, m.ObjectMeta) // An owner's arrival wakes the machine too.
		return userDataSecret(m, owner) == secret.GetName()
	}, client.InNamespace(secret.GetNamespace()))
}

// userDataSecret is empty while the bootstrap provider has named none. owner may be nil.
func userDataSecret(machine *v1alpha1.ProxmoxMachine, owner *clusterv1.Machine) string {
	switch {
	case machine.Spec.Standalone != nil:
		return machine.Spec.Standalone.UserDataSecret
	case owner != nil && owner.Spec.Bootstrap.DataSecretName != nil:
		return *owner.Spec.Bootstrap.DataSecretName
	}
	return ""
}

func (r *Reconciler) affectedBy(ctx context.Context, change site.Change) []ctrl.Request {
	return condition.Requests(ctx, r.Client, &v1alpha1.ProxmoxMachineList{}, func(m *v1alpha1.ProxmoxMachine) bool {
		return change.Layout || m.Spec.ProviderID != "" && m.Spec.Placement != nil && change.Guests[int(m.Spec.Placement.VMID)]
	})
}

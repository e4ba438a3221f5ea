package volume

import (
	"context"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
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

// workers is high because a reconcile waits for its turn at the storage, and attaches must not queue behind those.
var workers = map[string]int{Kind: 512, SnapshotKind: 128}

const (
	// lanes is the share of the workers that one lane may have: an eighth.
	lanes = 8
	// teardownWorkers may each wait some seconds for a cluster's API.
	teardownWorkers = 16
)

// SetupWithManager registers the controllers of both kinds, and that of clusters' teardown.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	for _, kind := range []string{Kind, SnapshotKind} {
		if err := r.setup(mgr, kind); err != nil {
			return err
		}
	}
	clusterOf := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, obj client.Object) []ctrl.Request {
		if name := obj.(Entry).Ledger().Cluster; name != "" {
			return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: obj.GetNamespace(), Name: name}}}
		}
		return nil
	})
	return ctrl.NewControllerManagedBy(mgr).Named("volume-teardown").
		For(&clusterv1.Cluster{}).Watches(New(Kind), clusterOf).Watches(New(SnapshotKind), clusterOf).
		WithOptions(condition.Options(teardownWorkers)).
		Complete(reconcile.Func(r.reconcileCluster))
}

func (r *Reconciler) setup(mgr ctrl.Manager, kind string) error {
	wake := func(namespace func(client.Object) string, affected func(e Entry, by client.Object) bool) handler.EventHandler {
		return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, obj client.Object) []ctrl.Request {
			return r.requests(ctx, kind, func(e Entry) bool { return affected(e, obj) }, client.InNamespace(namespace(obj)))
		})
	}
	inNamespace := client.Object.GetNamespace
	relatives := wake(inNamespace, func(e Entry, by client.Object) bool {
		from := by.(Entry).Ledger().Source
		return awaits(e, by.(Entry)) || from != nil && from.Name == e.GetName()
	})
	every := func(Entry, client.Object) bool { return true }
	backupsChanged := predicate.Funcs{CreateFunc: func(event.CreateEvent) bool { return false }, UpdateFunc: func(e event.UpdateEvent) bool {
		return e.ObjectOld.(*v1alpha1.ProxmoxTenant).Spec.BackUpVolumes != e.ObjectNew.(*v1alpha1.ProxmoxTenant).Spec.BackUpVolumes
	}}
	pause := predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{})
	fair := turns.NewLanes(r.For(kind), workers[kind], workers[kind]/lanes, func(ctx context.Context, req ctrl.Request) turns.Lane {
		e := New(kind)
		if err := r.Client.Get(ctx, req.NamespacedName, e); err != nil {
			return turns.Lane{Tenant: req.Namespace}
		}
		return turns.Lane{Tenant: req.Namespace, Work: workOf(e)}
	})
	return ctrl.NewControllerManagedBy(mgr).
		For(New(kind), updated(asksSomethingNew)).
		WatchesRawSource(fair).
		Watches(New(Kind), relatives, updated(mattersToRelatives)).
		Watches(New(SnapshotKind), relatives, updated(mattersToRelatives)).
		Watches(&v1alpha1.ProxmoxMachine{}, wake(inNamespace, func(e Entry, machine client.Object) bool {
			return AttachmentOf(e) != nil && AttachmentOf(e).Machine == machine.GetName()
		}), builder.WithPredicates(condition.Deleted())).
		Watches(&clusterv1.Cluster{}, wake(inNamespace, func(e Entry, cluster client.Object) bool {
			return e.Ledger().Cluster == cluster.GetName()
		}), builder.WithPredicates(pause)).
		Watches(&v1alpha1.ProxmoxTenant{}, wake(client.Object.GetName, func(e Entry, _ client.Object) bool {
			return slices.ContainsFunc(e.GetConditions(), func(c metav1.Condition) bool { return c.Status != metav1.ConditionTrue })
		}), builder.WithPredicates(condition.ReadinessChanged())).
		Watches(&v1alpha1.ProxmoxTenant{}, wake(client.Object.GetName, every), builder.WithPredicates(backupsChanged)).
		Watches(&v1alpha1.ProxmoxSite{}, wake(inNamespace, every), builder.WithPredicates(site.MaintenanceChanged())).
		WatchesRawSource(r.Sites.Changes(func(ctx context.Context, change site.Change) []ctrl.Request {
			return r.requests(ctx, kind, func(e Entry) bool {
				holder, a := e.Ledger().Holder, AttachmentOf(e)
				return change.Layout || holder != nil && change.Guests[int(holder.VMID)] || a != nil && change.Guests[int(a.VMID)] ||
					slices.ContainsFunc(e.Ledger().FormerHolders, func(f v1alpha1.FormerHolder) bool {
						return change.Guests[int(f.VMID)] || change.Guests[int(f.WorkerVMID)]
					})
			})
		})).
		WithOptions(condition.Options(workers[kind])).
		Complete(fair)
}

// workOf keeps what gives something up from queueing behind what asks for more.
func workOf(e Entry) string {
	v, isVolume := e.(*v1alpha1.ProxmoxVolume)
	switch {
	case isVolume && v.Spec.Attachment != nil && v.Spec.Attachment.Node != v.Spec.Node:
		return "detach"
	case e.GetDeletionTimestamp() != nil:
		return "delete"
	case !e.Ledger().Made():
		return "make"
	case isVolume && !AttachedAsAsked(v):
		return "attach" // The others may be waiting to be moved off a drained host.
	}
	return "follow"
}

func (r *Reconciler) requests(ctx context.Context, kind string, affected func(Entry) bool, opts ...client.ListOption) []ctrl.Request {
	var list client.ObjectList = &v1alpha1.ProxmoxVolumeList{}
	if kind == SnapshotKind {
		list = &v1alpha1.ProxmoxSnapshotList{}
	}
	return condition.Requests(ctx, r.Client, list, affected, opts...)
}

func updated(matters func(was, is Entry) bool) builder.Predicates {
	return builder.WithPredicates(predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool { return matters(e.ObjectOld.(Entry), e.ObjectNew.(Entry)) }})
}

// asksSomethingNew ignores what the controller itself writes, or a failing entry would skip its back-off.
func asksSomethingNew(was, is Entry) bool {
	type request struct {
		cluster, claim, node string
		options              v1alpha1.DriveOptions
		size                 int64
		retain, deleting     bool
	}
	of := func(e Entry) request {
		spec := e.Ledger()
		r := request{cluster: spec.Cluster, claim: spec.Claim, size: spec.SizeBytes, retain: spec.Retain, deleting: e.GetDeletionTimestamp() != nil}
		if v, ok := e.(*v1alpha1.ProxmoxVolume); ok {
			r.node, r.options = v.Spec.Node, v.Spec.Options
		}
		return r
	}
	return of(was) != of(is) || !maps.Equal(was.GetAnnotations(), is.GetAnnotations()) || was.GetConditions() != nil && is.GetConditions() == nil
}

// mattersToRelatives passes what a source or a copy waits for in the other.
func mattersToRelatives(was, is Entry) bool {
	of := func(e Entry) [4]bool {
		return [4]bool{e.Ledger().Made(), AttachmentOf(e) == nil, condition.Of(e) == nil, e.GetDeletionTimestamp() == nil}
	}
	return of(was) != of(is)
}

package tenant

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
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

func rotationChanged() predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return e.ObjectOld.(*v1alpha1.ProxmoxSite).Spec.TokenRotation != e.ObjectNew.(*v1alpha1.ProxmoxSite).Spec.TokenRotation
	}}
}

package machine

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/turns"
)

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

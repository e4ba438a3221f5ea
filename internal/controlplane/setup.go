package controlplane

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/predicates"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// workers also bounds how many control planes start at once.
const workers = 8

type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// SetupWithManager adds the controller to a manager whose cache sees every namespace.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	if r.Dir == "" {
		return errors.New("the control-plane controller needs a directory")
	}
	if r.Clock == nil {
		r.Clock = clock.RealClock{}
	}
	r.client, r.live = mgr.GetClient(), mgr.GetAPIReader()
	r.trust, r.images = newTrustService(r.clustersAt), newImageService()
	r.due = make(chan event.GenericEvent)
	if err := mgr.GetFieldIndexer().IndexField(context.Background(), &v1alpha1.ProxmoxMachine{}, addressIndex, indexAddresses); err != nil {
		return fmt.Errorf("indexing machines by address: %w", err)
	}
	if err := mgr.Add(manager.RunnableFunc(r.ownProcesses)); err != nil {
		return err
	}
	clusterChanged := predicate.Or(predicate.GenerationChangedPredicate{}, predicates.ClusterPausedTransitions(mgr.GetScheme(), mgr.GetLogger()))
	return ctrl.NewControllerManagedBy(mgr).
		For(&v1alpha1.LocalControlPlane{}).
		Owns(&corev1.Secret{}, builder.OnlyMetadata).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(controlPlaneOf), builder.WithPredicates(clusterChanged)).
		Watches(&v1alpha1.ProxmoxMachine{}, handler.Funcs{CreateFunc: r.machineCreated, UpdateFunc: r.machineUpdated}).
		WatchesRawSource(source.Channel(r.due, &handler.EnqueueRequestForObject{})).
		WithOptions(condition.Options(workers)).
		Complete(r)
}

func controlPlaneOf(_ context.Context, object client.Object) []ctrl.Request {
	ref := object.(*clusterv1.Cluster).Spec.ControlPlaneRef
	if ref.APIGroup != v1alpha1.GroupVersion.Group || ref.Kind != "LocalControlPlane" {
		return nil
	}
	return []ctrl.Request{{NamespacedName: types.NamespacedName{Namespace: object.GetNamespace(), Name: ref.Name}}}
}

// machineCreated also has the bootstrap token and its rights checked, which the cluster's admin may have removed.
func (r *Reconciler) machineCreated(_ context.Context, e event.CreateEvent, q queue) {
	for key, running := range r.instances.serving(clusterOf(e.Object)) {
		running.approver.reconsider()
		q.Add(ctrl.Request{NamespacedName: key})
	}
}

func (r *Reconciler) machineUpdated(_ context.Context, e event.UpdateEvent, _ queue) {
	for _, running := range r.instances.serving(clusterOf(e.ObjectNew)) {
		running.approver.reconsider()
	}
}

func clusterOf(machine client.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: machine.GetNamespace(), Name: machine.GetLabels()[clusterv1.ClusterNameLabel]}
}

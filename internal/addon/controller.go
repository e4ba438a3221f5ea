// Package addon keeps Helm charts installed in tenants' clusters, from the management side.
//
// A tenant chooses the values, which charts may run as templates, and controls the API server from which Helm reads
// its records. So Helm runs only in a child process, with no environment and with limits on its memory and time.
package addon

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/turns"
)

const (
	controllerName = "addon"
	// workers is also the most child processes that run at once.
	workers = 8
	// Each retry costs a process, and perhaps a revision of the release, so these are longer than other controllers'.
	firstRetryDelay, maxRetryDelay = time.Second, 5 * time.Minute
)

// removalPatience lets an API server restart before a removal is given up.
var removalPatience = time.Minute

// Reconciler installs, changes and removes the release of each ClusterAddon. The program must have called RunChild.
type Reconciler struct {
	// Client is the manager's.
	Client client.Client
	// ClusterCache says how to reach a cluster, and when it answers.
	ClusterCache clustercache.ClusterCache

	charts *charts
	turns  turns.Turns
	// retries is apart from the queue's own back-off, which waiting for a turn would reset.
	retries workqueue.TypedRateLimiter[ctrl.Request]
}

// SetupWithManager adds the controller to mgr.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	r.charts = newCharts()
	r.retries = workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](firstRetryDelay, maxRetryDelay)
	specChanged := builder.WithPredicates(predicate.GenerationChangedPredicate{})
	return ctrl.NewControllerManagedBy(mgr).
		Named(controllerName).
		WithOptions(condition.Options(workers)).
		For(&v1alpha1.ClusterAddon{}, specChanged).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(r.addonsOf), specChanged).
		WatchesRawSource(r.ClusterCache.GetClusterSource(controllerName, r.addonsOf)).
		Complete(r)
}

// addonsOf also ends the work in a cluster that is being deleted, which might hang and so delay that.
func (r *Reconciler) addonsOf(ctx context.Context, cluster client.Object) []ctrl.Request {
	key := client.ObjectKeyFromObject(cluster)
	if !cluster.GetDeletionTimestamp().IsZero() || apierrors.IsNotFound(r.Client.Get(ctx, key, &clusterv1.Cluster{})) {
		r.turns.Interrupt(key)
	}
	inCluster := func(addon *v1alpha1.ClusterAddon) bool { return addon.Spec.ClusterName == cluster.GetName() }
	return condition.Requests(ctx, r.Client, &v1alpha1.ClusterAddonList{}, inCluster, client.InNamespace(cluster.GetNamespace()))
}

// Reconcile makes one release what its ClusterAddon asks for.
func (r *Reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	addon := &v1alpha1.ClusterAddon{}
	if err := r.Client.Get(ctx, req.NamespacedName, addon); err != nil {
		r.retries.Forget(req)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	before := addon.DeepCopy()
	outcome := r.reconcile(ctx, addon)
	if errors.Is(outcome, turns.ErrBusy) || apierrors.IsConflict(outcome) {
		return ctrl.Result{RequeueAfter: turns.RetryDelay}, nil
	}
	result, err := condition.Finish(ctx, r.Client, before, addon, outcome)
	if result.IsZero() {
		r.retries.Forget(req)
		return result, err
	}
	delay := r.retries.When(req)
	if !addon.DeletionTimestamp.IsZero() {
		delay = min(delay, removalPatience)
	}
	return ctrl.Result{RequeueAfter: delay}, nil
}

func (r *Reconciler) reconcile(ctx context.Context, addon *v1alpha1.ClusterAddon) error {
	key, cluster := clusterOf(addon), &clusterv1.Cluster{}
	err := r.Client.Get(ctx, key, cluster)
	deleted := !addon.DeletionTimestamp.IsZero()
	switch {
	case apierrors.IsNotFound(err):
		return r.release(ctx, addon, condition.Blocked("ClusterMissing", "Cluster %s does not exist in this namespace; create it, or delete this add-on", key.Name))
	case err != nil:
		return err
	case !cluster.DeletionTimestamp.IsZero():
		return r.release(ctx, addon, condition.Waiting("Deleting", "Cluster %s is being deleted", key.Name))
	case deleted && (condition.Moving(addon) || !controllerutil.ContainsFinalizer(addon, v1alpha1.Finalizer)):
		return r.release(ctx, addon, condition.Finished)
	case ptr.Deref(cluster.Spec.Paused, false):
		return condition.Waiting(clusterv1.PausedReason, "Cluster %s is paused", key.Name)
	case deleted:
		return r.remove(ctx, addon)
	}
	return r.install(ctx, addon)
}

// release drops the finalizer, and returns what is left to say.
func (r *Reconciler) release(ctx context.Context, addon *v1alpha1.ClusterAddon, outcome error) error {
	if err := condition.Release(ctx, r.Client, addon); err != nil {
		return err
	}
	return outcome
}

func (r *Reconciler) install(ctx context.Context, addon *v1alpha1.ClusterAddon) error {
	work, err := r.jobFor(ctx, addon)
	if errors.Is(err, clustercache.ErrClusterNotConnected) {
		if r.stillConnecting(ctx, addon) && condition.Met(addon, v1alpha1.ReadyCondition) {
			return nil
		}
		return condition.Waiting("Connecting", "waiting for the API server of Cluster %s", addon.Spec.ClusterName)
	} else if err != nil {
		return err
	}
	if err := condition.Hold(ctx, r.Client, addon); err != nil {
		return err
	}
	return r.turns.Take(ctx, clusterOf(addon), func(ctx context.Context) error {
		return work.ensure(ctx, r.charts)
	})
}

func (r *Reconciler) remove(ctx context.Context, addon *v1alpha1.ClusterAddon) error {
	work, err := r.jobFor(ctx, addon)
	dead := errors.Is(err, clustercache.ErrClusterNotConnected) && !r.stillConnecting(ctx, addon)
	if err == nil {
		work.Remove = true
		err = r.turns.Take(ctx, clusterOf(addon), work.runInChild)
		dead = hasReason(err, reasonUnreachable) || hasReason(err, reasonTimeout)
	}
	switch {
	case dead && time.Since(addon.DeletionTimestamp.Time) > removalPatience:
		ctrl.LoggerFrom(ctx).Info("Leaving a release behind, because its cluster does not answer", "release", addon.Spec.ReleaseName)
	case dead || errors.Is(err, clustercache.ErrClusterNotConnected):
		return condition.Waiting("Deleting", "waiting a moment for the API server of Cluster %s", addon.Spec.ClusterName).Polled()
	case err != nil:
		return err
	}
	return r.release(ctx, addon, condition.Finished)
}

func (r *Reconciler) jobFor(ctx context.Context, addon *v1alpha1.ClusterAddon) (*job, error) {
	config, err := r.ClusterCache.GetRESTConfig(ctx, clusterOf(addon))
	if err != nil {
		return nil, err
	}
	server, err := serverOf(config)
	return &job{Owner: addon.Name, Spec: addon.Spec, Server: server}, err
}

// stillConnecting tells a cluster that has not been tried since Moorage started from one that does not answer.
func (r *Reconciler) stillConnecting(ctx context.Context, addon *v1alpha1.ClusterAddon) bool {
	return r.ClusterCache.GetHealthCheckingState(ctx, clusterOf(addon)).ConsecutiveFailures == 0
}

func clusterOf(addon *v1alpha1.ClusterAddon) client.ObjectKey {
	return client.ObjectKey{Namespace: addon.Namespace, Name: addon.Spec.ClusterName}
}

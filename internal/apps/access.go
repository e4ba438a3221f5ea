package apps

import (
	"context"
	"errors"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/controlplane"
	"moorage.dev/moorage/internal/turns"
)

const (
	accessController = "access"
	accessWorkers    = 8
	// accessInterval is how often the bootstrap token is extended, and what a cluster's admin removed is put back.
	accessInterval = time.Hour
)

// AccessReconciler keeps inside each cluster what lets others in: the roles of its OIDC users and, under Kamaji, the
// bootstrap token and the approvals that its workers need. It is apart because a cluster's admin can make it wait.
type AccessReconciler struct {
	Client       client.Client
	ClusterCache clustercache.ClusterCache

	workers controlplane.Remote
	turns   turns.Turns
}

// SetupWithManager adds the controller to a manager.
func (r *AccessReconciler) SetupWithManager(mgr ctrl.Manager) error {
	r.workers.Machines = r.Client
	if err := mgr.Add(&r.workers); err != nil {
		return err
	}
	// The cluster's own reconciler may overwrite the condition with an older one.
	overwritten := predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		return !equality.Semantic.DeepEqual(accessOf(e.ObjectOld.(*appsv1.Kubernetes)), accessOf(e.ObjectNew.(*appsv1.Kubernetes)))
	}}
	type queue = workqueue.TypedRateLimitingInterface[ctrl.Request]
	machines := handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) {
			r.workers.Reconsider(e.Object)
			for _, request := range kubernetesOf(ctx, e.Object) {
				q.Add(request)
			}
		},
		UpdateFunc: func(_ context.Context, e event.UpdateEvent, _ queue) { r.workers.Reconsider(e.ObjectNew) },
	}
	return ctrl.NewControllerManagedBy(mgr).Named(accessController).WithOptions(condition.Options(accessWorkers)).
		For(&appsv1.Kubernetes{}, builder.WithPredicates(predicate.Or[client.Object](predicate.GenerationChangedPredicate{}, overwritten))).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(kubernetesOf), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Watches(&clusterv1.Machine{}, machines).Watches(&v1alpha1.ProxmoxMachine{}, machines).
		WatchesRawSource(r.ClusterCache.GetClusterSource(accessController, kubernetesOf)).
		Complete(r)
}

func kubernetesOf(_ context.Context, obj client.Object) []ctrl.Request {
	name := obj.GetLabels()[ClusterLabel]
	if name == "" {
		return nil
	}
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: obj.GetNamespace(), Name: name}}}
}

func accessOf(cluster *appsv1.Kubernetes) *metav1.Condition {
	return meta.FindStatusCondition(cluster.Status.Conditions, appsv1.AccessReadyCondition)
}

// accessProblem is AccessReady as a part of Ready.
func accessProblem(cluster *appsv1.Kubernetes, on platform) error {
	switch access := accessOf(cluster); {
	case access == nil && on.local() && !usesOIDC(cluster):
		return nil
	case access == nil || access.ObservedGeneration != cluster.Generation:
		return errNotConnected
	case access.Status != metav1.ConditionTrue:
		return condition.Stated(access)
	}
	return nil
}

var errNotConnected = condition.Waiting("Connecting", "waiting for the cluster's API server")

// Reconcile brings one cluster's access up to date.
func (r *AccessReconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	key := client.ObjectKey{Namespace: req.Namespace, Name: ClusterName(req.Name)}
	cluster, capiCluster := &appsv1.Kubernetes{}, &clusterv1.Cluster{}
	err := r.Client.Get(ctx, req.NamespacedName, cluster)
	if err == nil {
		err = r.Client.Get(ctx, key, capiCluster)
	}
	if client.IgnoreNotFound(err) != nil {
		return ctrl.Result{}, err
	}
	if err != nil || deleting(cluster) || capiCluster.Labels[ClusterLabel] != cluster.Name {
		r.workers.Forget(key)
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	kamaji := capiCluster.Spec.ControlPlaneRef.Kind == kamajiKind.Kind
	needed := kamaji || usesOIDC(cluster)
	if !needed && accessOf(cluster) == nil || paused(capiCluster) != nil {
		return ctrl.Result{}, nil //nolint:nilerr // Resuming the Cluster wakes this again.
	}
	outcome := r.turns.Take(ctx, key, func(ctx context.Context) error { return r.open(ctx, cluster, key, kamaji) })
	switch {
	case errors.Is(outcome, turns.ErrBusy):
		return ctrl.Result{RequeueAfter: turns.RetryDelay}, nil
	case errors.Is(outcome, clustercache.ErrClusterNotConnected):
		r.workers.Forget(key)
		// A restart of Moorage says nothing about the cluster.
		if accessProblem(cluster, platform{}) == nil && r.ClusterCache.GetHealthCheckingState(ctx, key).ConsecutiveFailures == 0 {
			return ctrl.Result{}, nil
		}
		outcome = errNotConnected
	}
	return r.report(ctx, cluster, needed, outcome)
}

func (r *AccessReconciler) report(ctx context.Context, cluster *appsv1.Kubernetes, needed bool, outcome error) (ctrl.Result, error) {
	err := condition.EditStatus(ctx, r.Client, cluster, func() {
		if needed || outcome != nil {
			condition.Set(cluster, appsv1.AccessReadyCondition, outcome)
		} else {
			meta.RemoveStatusCondition(&cluster.Status.Conditions, appsv1.AccessReadyCondition)
		}
	})
	switch {
	case apierrors.IsConflict(err):
		return ctrl.Result{RequeueAfter: turns.RetryDelay}, nil
	case err != nil:
		return ctrl.Result{}, client.IgnoreNotFound(err)
	case outcome != nil && condition.From(outcome).Poll:
		return ctrl.Result{RequeueAfter: addonRetryDelay}, nil
	}
	return ctrl.Result{RequeueAfter: accessInterval}, nil
}

func (r *AccessReconciler) open(ctx context.Context, cluster *appsv1.Kubernetes, key client.ObjectKey, kamaji bool) error {
	tenant, err := r.ClusterCache.GetUncachedClient(ctx, key)
	if err != nil {
		return err
	}
	users := bindUsers(ctx, tenant, cluster)
	if !kamaji {
		return users
	}
	config, err := r.ClusterCache.GetRESTConfig(ctx, key)
	if err != nil {
		return err
	}
	secret := &corev1.Secret{}
	if err := r.Client.Get(ctx, client.ObjectKey{Namespace: key.Namespace, Name: key.Name + v1alpha1.TalosSecretSuffix}, secret); err != nil {
		return err
	}
	return worst(r.workers.Admit(ctx, key, config, tenant, string(secret.Data[v1alpha1.TalosBootstrapTokenKey])), users)
}

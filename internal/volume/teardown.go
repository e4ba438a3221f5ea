package volume

import (
	"context"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/internal/condition"
)

// ClusterFinalizer holds a Cluster until its entries are freed or released. Only a Cluster that is seen being deleted
// frees them: one that is merely missing may not have been restored or moved here yet.
const ClusterFinalizer = "moorage.dev/volumes"

// HoldCluster adds ClusterFinalizer to a Cluster that is not being deleted.
func HoldCluster(ctx context.Context, c client.Client, cluster *clusterv1.Cluster) error {
	return condition.Save(ctx, c, cluster, func() { controllerutil.AddFinalizer(cluster, ClusterFinalizer) })
}

// reconcileCluster frees the entries of a Cluster that is being deleted. It finishes without the cluster's own API.
func (r *Reconciler) reconcileCluster(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	cluster := &clusterv1.Cluster{}
	if err := r.Client.Get(ctx, req.NamespacedName, cluster); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	deleting, held := !cluster.DeletionTimestamp.IsZero(), controllerutil.ContainsFinalizer(cluster, ClusterFinalizer)
	release := func() error {
		r.asked.Delete(cluster.UID)
		return client.IgnoreNotFound(condition.Save(ctx, r.Client, cluster, func() { controllerutil.RemoveFinalizer(cluster, ClusterFinalizer) }))
	}
	switch {
	case deleting && condition.Moving(cluster):
		return ctrl.Result{}, release()
	case annotations.IsPaused(cluster, cluster), held && !deleting:
		return ctrl.Result{}, nil
	case !deleting:
		entries, err := entriesOf(ctx, r.Client, cluster)
		if err != nil || len(entries) == 0 {
			return ctrl.Result{}, err
		}
		return ctrl.Result{}, HoldCluster(ctx, r.Client, cluster)
	}
	if err := r.catchUp(ctx, cluster); err != nil {
		return ctrl.Result{}, err
	}
	// The cache does for all but the last word. Each change is tied to the version that it was decided on.
	for _, reader := range []client.Reader{r.Client, r.APIReader} {
		entries, err := entriesOf(ctx, reader, cluster)
		for _, e := range entries {
			if err == nil {
				err = client.IgnoreNotFound(r.free(ctx, e))
			}
		}
		if err != nil || len(entries) > 0 {
			return ctrl.Result{}, err
		}
	}
	return ctrl.Result{}, release()
}

// catchUp retains what the cluster retains, once, since the broker may be behind.
func (r *Reconciler) catchUp(ctx context.Context, cluster *clusterv1.Cluster) error {
	if _, done := r.asked.Load(cluster.UID); done || r.References == nil || !controllerutil.ContainsFinalizer(cluster, ClusterFinalizer) {
		return nil
	}
	retained, unread := r.References(ctx, r.APIReader, client.ObjectKeyFromObject(cluster))
	entries, err := entriesOf(ctx, r.APIReader, cluster)
	if err != nil {
		return err
	}
	if unread != nil && len(entries) > 0 {
		ctrl.LoggerFrom(ctx).Info("Freeing volumes by the reclaim policies last seen", "reason", unread.Error())
	}
	for _, e := range entries {
		if retained[e.GetName()] {
			if err := condition.Record(ctx, r.Client, e, func() { e.Ledger().Retain = true }); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	r.asked.Store(cluster.UID, true)
	return nil
}

func entriesOf(ctx context.Context, reader client.Reader, cluster *clusterv1.Cluster) ([]Entry, error) {
	entries, err := List(ctx, reader, client.InNamespace(cluster.Namespace))
	return slices.DeleteFunc(entries, func(e Entry) bool { return e.Ledger().Cluster != cluster.Name }), err
}

// free deletes or releases one entry once its attachment has ended, which is when Cluster API has destroyed the
// machine. Until then its policy can still change.
func (r *Reconciler) free(ctx context.Context, e Entry) error {
	spec := e.Ledger()
	switch retained := spec.Retain && spec.ReservedBytes > 0; {
	case AttachmentOf(e) != nil:
		return nil
	case !retained && e.GetDeletionTimestamp().IsZero():
		return r.Client.Delete(ctx, e, client.Preconditions{ResourceVersion: new(e.GetResourceVersion())})
	case !retained:
		return nil
	}
	return condition.Save(ctx, r.Client, e, func() { Disown(e) })
}

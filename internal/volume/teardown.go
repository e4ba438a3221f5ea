package volume

import (
	"context"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/annotations"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// ClusterFinalizer holds a Cluster until its entries are freed or released. Only a Cluster that is seen being deleted
// frees them: one that is merely missing may not have been restored or moved here yet.
const ClusterFinalizer = "moorage.dev/volumes"

// HoldCluster adds ClusterFinalizer to a Cluster that is not being deleted.
func HoldCluster(ctx context.Context, c client.Client, cluster *clusterv1.Cluster) error {
	return condition.Save(ctx, c, cluster, func() { controllerutil.AddFinalizer(cluster, ClusterFinalizer) })
}

// ReconcileCluster frees the entries of a Cluster that is being deleted. It needs nothing from the cluster's own API.
func (r *Reconciler) ReconcileCluster(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	cluster := &clusterv1.Cluster{}
	if err := r.Client.Get(ctx, req.NamespacedName, cluster); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	deleting, held := !cluster.DeletionTimestamp.IsZero(), controllerutil.ContainsFinalizer(cluster, ClusterFinalizer)
	release := func() error {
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

func entriesOf(ctx context.Context, reader client.Reader, cluster *clusterv1.Cluster) ([]Entry, error) {
	entries, err := List(ctx, reader, client.InNamespace(cluster.Namespace))
	return slices.DeleteFunc(entries, func(e Entry) bool { return e.Ledger().Cluster != cluster.Name }), err
}

// free deletes or releases one entry. Its attachment ends when Cluster API has destroyed the machine.
func (r *Reconciler) free(ctx context.Context, e Entry) error {
	spec := e.Ledger()
	switch retained := spec.Retain && spec.ReservedBytes > 0; {
	case !retained && e.GetDeletionTimestamp().IsZero():
		return r.Client.Delete(ctx, e, client.Preconditions{ResourceVersion: new(e.GetResourceVersion())})
	case !retained, AttachmentOf(e) != nil:
		return nil
	}
	return condition.Save(ctx, r.Client, e, func() {
		spec.Cluster = ""
		if v, ok := e.(*v1alpha1.ProxmoxVolume); ok {
			v.Spec.Node = ""
		}
	})
}

package controlplane

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// noteJoinStep records a step on one of the cluster's machines, unless it has come further. It only informs, so a
// failure holds no worker up.
func noteJoinStep(ctx context.Context, c client.Client, cluster types.NamespacedName, name string, step v1alpha1.JoinStep) {
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		machine := &v1alpha1.ProxmoxMachine{}
		err := c.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: name}, machine)
		if err != nil || clusterOf(machine) != cluster || !step.After(machine.JoinStep()) {
			return err
		}
		return condition.Save(ctx, c, machine, func() {
			metav1.SetMetaDataAnnotation(&machine.ObjectMeta, v1alpha1.JoinStepAnnotation, string(step))
		})
	})
	if client.IgnoreNotFound(err) != nil && ctx.Err() == nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot record a join step", "machine", name, "step", step)
	}
}

package apps

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// prune removes the templates and bootstrap Secrets that nothing uses any more.
func (r *PoolReconciler) prune(ctx context.Context, s *poolState, deployment *clusterv1.MachineDeployment) error {
	pool := s.pool
	// Until Cluster API has seen the deployment as it is, it may still make a MachineSet of the revision before.
	if deployment.Status.ObservedGeneration != deployment.Generation {
		return nil
	}
	unused, err := listAll(ctx, r.Client, poolScope(pool), append(s.on.templateLists(), &corev1.SecretList{})...)
	if err != nil {
		return err
	}
	current := revisionOf(&deployment.Spec.Template.Spec)
	unused = slices.DeleteFunc(unused, func(obj client.Object) bool { return current.uses(obj.GetName()) })
	// The cache spares most reconciles a request, and the API server has the last word.
	for _, reader := range []client.Reader{r.Client, r.live} {
		if len(unused) == 0 {
			return nil
		}
		machines, err := readFleet(ctx, reader, poolScope(pool))
		if err != nil {
			return err
		}
		unused = slices.DeleteFunc(unused, func(obj client.Object) bool { return machines.uses(obj.GetName()) })
	}
	return blocking(removeAll(ctx, r.Client, unused))
}

package apps

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// deletionStages lists every kind that is made for a cluster or a pool. A stage starts when the one before has gone.
// Cluster API takes a Cluster apart in this order too, and knows not to drain its nodes; the middle stages catch
// what it had not adopted yet.
func (p platform) deletionStages() [][]client.ObjectList {
	parts := []client.ObjectList{&v1alpha1.LocalControlPlaneList{}, &v1alpha1.ProxmoxClusterList{}}
	rest := append(p.templateLists(), &corev1.SecretList{}, &v1alpha1.AddressPoolList{}, &v1alpha1.ClusterAddonList{})
	if !p.local() {
		parts = append(parts, autoscalerLists()...)
	}
	if !p.kamaji.Empty() {
		parts = append(parts, foreignList(p.kamaji))
	}
	if p.kubeVirt {
		parts = append(parts, foreignList(kubeVirtClusterKind))
	}
	return [][]client.ObjectList{
		{&clusterv1.ClusterList{}, &clusterv1.MachineDeploymentList{}, &clusterv1.MachineHealthCheckList{}},
		{&clusterv1.MachineSetList{}, &clusterv1.MachineList{}},
		{&v1alpha1.ProxmoxMachineList{}},
		parts,
		rest,
	}
}

func (p platform) templateLists() []client.ObjectList {
	if p.kubeVirt {
		return []client.ObjectList{&v1alpha1.ProxmoxMachineTemplateList{}, foreignList(kubeVirtTemplateKind)}
	}
	return []client.ObjectList{&v1alpha1.ProxmoxMachineTemplateList{}}
}

// teardown deletes all that is in scope, and returns nil once nothing is left.
// It reads through live, because a cache that lacks an object is no proof that it has gone.
func (p platform) teardown(ctx context.Context, c client.Client, live client.Reader, in scope, machines *fleet) error {
	for _, stage := range p.deletionStages() {
		left, err := listAll(ctx, live, in, stage...)
		if err != nil {
			return err
		}
		if len(left) == 0 {
			continue
		}
		var problems []error
		for i := range machines.machines {
			problems = append(problems, machines.deletion(&machines.machines[i]))
		}
		return worst(append(problems, removeAll(ctx, c, left))...)
	}
	return nil
}

// removeAll deletes the objects, and returns what to wait for unless there were none.
func removeAll(ctx context.Context, c client.Client, objects []client.Object) error {
	var problems []error
	for _, obj := range objects {
		if reporting, ok := obj.(condition.Object); ok && deleting(obj) {
			problems = append(problems, blocking(needs(reporting)))
		}
		problems = append(problems, remove(ctx, c, obj), condition.Waiting("Deleting", "%s %s is being deleted", kindOf(obj), obj.GetName()))
	}
	return worst(problems...)
}

// release lets a deleted object go.
func release(ctx context.Context, c client.Client, obj condition.Object) error {
	if err := condition.Release(ctx, c, obj); err != nil {
		return err
	}
	return condition.Finished
}

// remove deletes exactly the object that was read, not a successor of the same name.
func remove(ctx context.Context, c client.Client, obj client.Object) error {
	if deleting(obj) {
		return nil
	}
	return client.IgnoreNotFound(c.Delete(ctx, obj, client.Preconditions{UID: new(obj.GetUID())}))
}

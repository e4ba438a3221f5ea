package apps

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/machine"
)

// rollWithinQuota lets a rollout that the quota has stopped take one old node away before its successor is Ready. It
// does so only if the successor is sure to get that node's room, and never against an explicit maxUnavailable.
func (r *PoolReconciler) rollWithinQuota(ctx context.Context, s *poolState, deployment *clusterv1.MachineDeployment) error {
	waiting, old := s.machines.awaitingQuota(revisionOf(&deployment.Spec.Template.Spec))
	if len(waiting) == 0 || s.tenant == nil {
		return nil
	}
	s.machines.rationed = len(old) > 0
	used, err := machine.UsageOf(ctx, r.Client, s.tenant.Name)
	if err != nil {
		return err
	}
	// The machines of one revision are alike, and one that was refused a moment ago may fit by now.
	successor := waiting[0]
	if !used.Admits(s.tenant, successor) {
		// Cluster API chooses which old machine goes.
		tooSmall := func(vm *v1alpha1.ProxmoxMachine) bool { return !used.Admits(s.tenant, successor, vm) }
		if limit := s.pool.Spec.MaxUnavailable; len(old) == 0 || slices.ContainsFunc(old, tooSmall) || limit != nil && *limit == 0 {
			return nil
		}
		if contested, err := r.roomContested(ctx, s.pool.Namespace); contested || err != nil {
			return err
		}
		if s.pool.Spec.MaxUnavailable == nil {
			deployment.Spec.Rollout.Strategy.RollingUpdate.MaxUnavailable = new(intstr.FromInt32(1))
		}
	}
	s.machines.queued = map[string]bool{}
	for _, vm := range waiting {
		s.machines.queued[vm.Name] = true
	}
	return nil
}

// awaitingQuota returns the VMs of the wanted revision that the quota has refused, and those of others that hold some.
func (f *fleet) awaitingQuota(wanted revision) (waiting, old []*v1alpha1.ProxmoxMachine) {
	for i := range f.machines {
		switch vm, current := f.vms[f.machines[i].Spec.InfrastructureRef.Name], f.revisionOf(&f.machines[i]) == wanted; {
		case vm == nil:
		case current && machine.AwaitsQuota(vm):
			waiting = append(waiting, vm)
		case !current && vm.Spec.Placement != nil:
			old = append(old, vm)
		}
	}
	return waiting, old
}

// roomContested reports whether a machine of the tenant waits for quota and is no rollout's extra one. It could take
// the room that an old machine frees, and never give it back.
func (r *PoolReconciler) roomContested(ctx context.Context, namespace string) (bool, error) {
	var vms v1alpha1.ProxmoxMachineList
	var deployments clusterv1.MachineDeploymentList
	for _, list := range []client.ObjectList{&vms, &deployments} {
		if err := r.Client.List(ctx, list, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
			return false, err
		}
	}
	missing := map[string]int32{}
	for i := range deployments.Items {
		missing[deployments.Items[i].Name] = ptr.Deref(deployments.Items[i].Spec.Replicas, 0)
	}
	for i := range vms.Items {
		if vms.Items[i].Spec.Placement != nil {
			missing[vms.Items[i].Labels[clusterv1.MachineDeploymentNameLabel]]--
		}
	}
	return slices.ContainsFunc(vms.Items, func(vm v1alpha1.ProxmoxMachine) bool {
		name := vm.Labels[clusterv1.MachineDeploymentNameLabel]
		return machine.AwaitsQuota(&vm) && (name == "" || missing[name] > 0)
	}), nil
}

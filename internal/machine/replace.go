package machine

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// machineSet names the MachineSet of the machine's owner, or nothing.
func (p *pass) machineSet() string {
	if p.owner == nil {
		return ""
	}
	if ref := metav1.GetControllerOf(p.owner); ref != nil && ref.Kind == "MachineSet" {
		return ref.Name
	}
	return ""
}

// replaceable is set for workers and gateways. Whether a control plane can spare a machine is not Moorage's to judge.
func (p *pass) replaceable() bool {
	return p.machineSet() != "" || p.machine.Spec.Standalone != nil && p.machine.Labels[v1alpha1.GatewayLabel] != ""
}

func (p *pass) byHand() string {
	if p.owner == nil {
		return ""
	}
	return "; delete Machine " + p.owner.Name + " if its cluster can spare it"
}

// replace deletes the machine's owner, so that Cluster API drains its Node and makes another.
func (p *pass) replace(ctx context.Context) error {
	if err := p.Client.Delete(ctx, p.owner, client.Preconditions{UID: &p.owner.UID}); client.IgnoreNotFound(err) != nil {
		return err
	}
	ctrl.LoggerFrom(ctx).Info("Replacing a machine on a host under maintenance", "host", p.machine.Spec.Placement.Host)
	return condition.Waiting(v1alpha1.ReplacingReason, "being replaced")
}

// turnToBeReplaced returns nil if the machine's pool is whole, so that a drain takes one machine from it at a time.
func (p *pass) turnToBeReplaced(ctx context.Context) error {
	set := &clusterv1.MachineSet{}
	if err := p.APIReader.Get(ctx, p.key(p.machineSet()), set); err != nil {
		return err
	}
	// In a rollout a pool has several MachineSets.
	inPool := client.MatchingLabels(set.Spec.Selector.MatchLabels)
	if pool := p.owner.Labels[clusterv1.MachineDeploymentNameLabel]; pool != "" {
		inPool = client.MatchingLabels{clusterv1.MachineDeploymentNameLabel: pool}
	}
	var all clusterv1.MachineList
	if err := p.APIReader.List(ctx, &all, client.InNamespace(set.Namespace), inPool); err != nil {
		return err
	}
	return poolCanSpare(p.owner, set, all.Items)
}

func poolCanSpare(leaving *clusterv1.Machine, set *clusterv1.MachineSet, pool []clusterv1.Machine) error {
	var members int32
	for i := range pool {
		m := &pool[i]
		if metav1.IsControlledBy(m, set) {
			members++
		}
		switch {
		case m.UID == leaving.UID:
		case !m.DeletionTimestamp.IsZero():
			return condition.Waiting(v1alpha1.ReplacingReason, "to be replaced once Machine %s has gone", m.Name)
		// Nothing starts or remediates a machine on a drained host, so two that are down would wait for each other.
		case m.Annotations[clusterv1.MachineSkipRemediationAnnotation] == skipForMaintenance:
		case !meta.IsStatusConditionTrue(m.Status.Conditions, clusterv1.MachineNodeReadyCondition):
			return condition.Waiting(v1alpha1.ReplacingReason, "to be replaced once the Node of Machine %s is Ready", m.Name)
		}
	}
	if members < ptr.Deref(set.Spec.Replicas, 0) {
		return condition.Waiting(v1alpha1.ReplacingReason, "to be replaced once MachineSet %s has all its machines", set.Name)
	}
	return nil
}

package status

import (
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"moorage.dev/moorage/api/v1alpha1"
)

// controlPlaneOf keys a cluster's control plane, whatever its kind.
func controlPlaneOf(namespace, cluster string) Ref { return Ref{"control plane", namespace, cluster} }

// clusterAPINode never calls an object blocked, because Cluster API's conditions are false during ordinary progress.
func clusterAPINode(conditionType, kind string, object metav1.Object, conditions []metav1.Condition) *Node {
	n := nodeBy(conditionType, kind, object, conditions)
	if n.State == Blocked {
		n.State = Progressing
	}
	if c := meta.FindStatusCondition(conditions, clusterv1.DeletingCondition); n.Deleting && c != nil && c.Status == metav1.ConditionTrue {
		n.Reason, n.Message = c.Reason, c.Message
	}
	return n
}

// addClusters adds the plain Cluster API clusters on Proxmox, and gives every cluster its control plane.
func (b *builder) addClusters() {
	parts := unclaimed{}
	for _, plane := range b.ControlPlanes.Items {
		n := NodeOf(controlPlaneKind, &plane, plane.Status.Conditions)
		n.Version = plane.Status.Version
		n.Confinement = n.shortfall(plane.Status.Conditions, v1alpha1.ConfinedCondition)
		n.Tunnel = n.shortfall(plane.Status.Conditions, v1alpha1.TunnelInstalledCondition)
		parts.add(n)
	}
	for _, infrastructure := range b.ProxmoxClusters.Items {
		if n := NodeOf(proxmoxClusterKind, &infrastructure, infrastructure.Status.Conditions); n.State != Ready {
			parts.add(n)
		}
	}
	hasProxmoxMachines := map[Ref]bool{}
	for _, machine := range b.Machines.Items {
		if ours(machine.Spec.InfrastructureRef) {
			hasProxmoxMachines[Ref{clusterKind, machine.Namespace, machine.Spec.ClusterName}] = true
		}
	}

	for _, cluster := range b.Clusters.Items {
		ref := Ref{clusterKind, cluster.Namespace, cluster.Name}
		if b.parents[ref] == nil {
			if !ours(cluster.Spec.InfrastructureRef) && !hasProxmoxMachines[ref] {
				continue
			}
			b.parents[ref] = clusterAPINode(clusterv1.ClusterAvailableCondition, clusterKind, &cluster, cluster.Status.Conditions)
			b.report.Clusters = append(b.report.Clusters, b.parents[ref])
		}
		b.addParts(&cluster, ref, parts)
	}
	b.report.Others = append(b.report.Others, parts.rest()...)
}

// shortfall says why a condition is false, unless the node's own message does.
func (n *Node) shortfall(conditions []metav1.Condition, conditionType string) string {
	if c := unmet(conditions, conditionType); c != nil && c.Message != n.Message {
		return join(": ", c.Reason, c.Message)
	}
	return ""
}

func (b *builder) addParts(cluster *clusterv1.Cluster, ref Ref, parts unclaimed) {
	if infrastructure := cluster.Spec.InfrastructureRef; ours(infrastructure) {
		if n := parts.take(Ref{infrastructure.Kind, cluster.Namespace, infrastructure.Name}); n != nil {
			b.attach(n, ref)
		}
	}
	plane := Ref{cluster.Spec.ControlPlaneRef.Kind, cluster.Namespace, cluster.Spec.ControlPlaneRef.Name}
	n := parts.take(plane)
	if n == nil {
		if plane.Name == "" || ours(cluster.Spec.ControlPlaneRef) && cluster.DeletionTimestamp != nil {
			return
		}
		// The Cluster mirrors any provider's control plane, which saves a call for each kind.
		n = clusterAPINode(clusterv1.ClusterControlPlaneAvailableCondition, plane.Kind,
			&metav1.ObjectMeta{Namespace: plane.Namespace, Name: plane.Name}, cluster.Status.Conditions)
	}
	b.parents[controlPlaneOf(cluster.Namespace, cluster.Name)] = n
	b.attach(n, ref)
}

// addDeployments adds the pools that no KubernetesNodes stands for.
func (b *builder) addDeployments() {
	for _, deployment := range b.Deployments.Items {
		ref, cluster := Ref{deploymentKind, deployment.Namespace, deployment.Name}, Ref{clusterKind, deployment.Namespace, deployment.Spec.ClusterName}
		if b.parents[ref] != nil || b.parents[cluster] == nil && !ours(deployment.Spec.Template.Spec.InfrastructureRef) {
			continue
		}
		n := clusterAPINode(clusterv1.MachineDeploymentAvailableCondition, deploymentKind, &deployment, deployment.Status.Conditions)
		n.Version = deployment.Spec.Template.Spec.Version
		n.Nodes = &Count{ptr.Deref(deployment.Status.ReadyReplicas, 0), ptr.Deref(deployment.Status.Replicas, 0)}
		b.parents[ref] = n
		b.attach(n, cluster)
	}
}

// addMachines makes one node of a Machine and its ProxmoxMachine.
func (b *builder) addMachines() {
	vms, steps := unclaimed{}, map[Ref]v1alpha1.JoinStep{}
	for _, vm := range b.ProxmoxMachines.Items {
		vms.add(vmNode(&vm))
		steps[Ref{proxmoxMachineKind, vm.Namespace, vm.Name}] = vm.JoinStep()
	}
	for _, machine := range b.Machines.Items {
		if ours(machine.Spec.InfrastructureRef) {
			vm := Ref{proxmoxMachineKind, machine.Namespace, machine.Spec.InfrastructureRef.Name}
			b.attach(machineNode(&machine, vms.take(vm), steps[vm]), parentsOf(&machine, machine.Spec.ClusterName)...)
		}
	}
	for _, vm := range b.ProxmoxMachines.Items {
		if n := vms.take(Ref{proxmoxMachineKind, vm.Namespace, vm.Name}); n != nil && vm.Spec.Replica() == nil {
			b.attach(n, parentsOf(&vm, vm.Labels[clusterv1.ClusterNameLabel])...)
		}
	}
}

func parentsOf(machine metav1.Object, cluster string) []Ref {
	namespace, labels := machine.GetNamespace(), machine.GetLabels()
	group := Ref{deploymentKind, namespace, labels[clusterv1.MachineDeploymentNameLabel]}
	if _, ok := labels[clusterv1.MachineControlPlaneLabel]; ok {
		group = controlPlaneOf(namespace, cluster)
	}
	return []Ref{group, {clusterKind, namespace, cluster}}
}

func vmNode(vm *v1alpha1.ProxmoxMachine) *Node {
	n := NodeOf(proxmoxMachineKind, vm, vm.Status.Conditions)
	n.Machine = &Machine{}
	if placement := vm.Spec.Placement; placement != nil {
		n.Machine.VMID, n.Machine.Host = placement.VMID, placement.Host
	}
	for _, address := range vm.Status.Addresses {
		if address.Type == clusterv1.MachineInternalIP || address.Type == clusterv1.MachineExternalIP {
			n.Machine.Address = address.Address
			break
		}
	}
	return n
}

// machineNode tells of the VM until that runs, and of its Node from then on. vm may be nil.
func machineNode(machine *clusterv1.Machine, vm *Node, step v1alpha1.JoinStep) *Node {
	n := clusterAPINode(clusterv1.MachineNodeReadyCondition, machineKind, machine, machine.Status.Conditions)
	n.Machine = &Machine{}
	if vm != nil {
		n.Machine = vm.Machine
	}
	n.Machine.Phase = machine.Status.Phase
	n.Machine.NodeReady = meta.IsStatusConditionTrue(machine.Status.Conditions, clusterv1.MachineNodeReadyCondition)
	switch {
	case vm != nil && vm.State != Ready && (vm.Deleting || !n.Deleting):
		n.State, n.Reason, n.Message = vm.State, vm.Reason, vm.Message
	case vm != nil && !n.Deleting && !machine.Status.NodeRef.IsDefined():
		n.State, n.Reason, n.Message = Progressing, "WaitingForNode", "waiting for its Node to join"+step.Note()
	}
	return n
}

func ours(ref clusterv1.ContractVersionedObjectReference) bool {
	return ref.APIGroup == v1alpha1.GroupVersion.Group
}

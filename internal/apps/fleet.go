package apps

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

const drainBlockedReason = "DrainBlocked"

// scope selects what was made for a cluster or a pool.
type scope []client.ListOption

func clusterScope(cluster *appsv1.Kubernetes) scope {
	return scope{client.InNamespace(cluster.Namespace), client.MatchingLabels{ClusterLabel: cluster.Name}}
}

func poolScope(pool *appsv1.KubernetesNodes) scope {
	return scope{client.InNamespace(pool.Namespace), client.MatchingLabels{ClusterLabel: pool.Spec.Cluster, PoolLabel: pool.Name}}
}

// fleet is the machines of a cluster or a pool, in order of name so that messages hold still.
type fleet struct {
	machines []clusterv1.Machine
	sets     map[string]revision
	vms      map[string]*v1alpha1.ProxmoxMachine
	// queued names the VMs that the quota refused, and will admit without anyone's help.
	queued map[string]bool
	// rationed says that a rollout depends on what the tenant's other machines hold, which no watch reports.
	rationed bool
}

func readFleet(ctx context.Context, c client.Reader, in scope) (*fleet, error) {
	var machines clusterv1.MachineList
	var sets clusterv1.MachineSetList
	var vms v1alpha1.ProxmoxMachineList
	for _, list := range []client.ObjectList{&sets, &machines, &vms} {
		if err := c.List(ctx, list, in...); err != nil {
			return nil, err
		}
	}
	f := &fleet{machines: machines.Items, sets: map[string]revision{}, vms: map[string]*v1alpha1.ProxmoxMachine{}}
	slices.SortFunc(f.machines, func(a, b clusterv1.Machine) int { return cmp.Compare(a.Name, b.Name) })
	for i := range sets.Items {
		f.sets[sets.Items[i].Name] = revisionOf(&sets.Items[i].Spec.Template.Spec)
	}
	for i := range vms.Items {
		f.vms[vms.Items[i].Name] = &vms.Items[i]
	}
	return f, nil
}

func (f *fleet) count(status *appsv1.Status) {
	status.Replicas, status.ReadyReplicas = int32(len(f.machines)), 0
	for i := range f.machines {
		if nodeReady(&f.machines[i]) {
			status.ReadyReplicas++
		}
	}
}

func nodeReady(machine *clusterv1.Machine) bool {
	return !deleting(machine) && meta.IsStatusConditionTrue(machine.Status.Conditions, clusterv1.MachineNodeReadyCondition)
}

func (f *fleet) revisionOf(machine *clusterv1.Machine) revision {
	return f.sets[machine.Labels[clusterv1.MachineSetNameLabel]]
}

// uses reports whether a template or a bootstrap Secret of that name is still needed.
func (f *fleet) uses(name string) bool {
	for _, set := range f.sets {
		if set.uses(name) {
			return true
		}
	}
	return slices.ContainsFunc(f.machines, func(m clusterv1.Machine) bool { return revisionOf(&m.Spec).bootstrap == name })
}

// problem returns nil once the machines are those that the deployment asks for, and their nodes are Ready.
func (f *fleet) problem(deployment *clusterv1.MachineDeployment) error {
	wanted := revisionOf(&deployment.Spec.Template.Spec)
	var current, leaving, outdated []error
	var ready int32
	reason := "Scaling"
	for i := range f.machines {
		machine := &f.machines[i]
		old := f.revisionOf(machine) != wanted
		if old {
			reason = "RollingOut"
		}
		switch {
		case deleting(machine):
			leaving = append(leaving, f.deletion(machine))
		case old:
			// What blocks this machine may be just what its successor corrects.
			outdated = append(outdated, condition.Waiting(reason, "machine %s is to be replaced", machine.Name))
		default:
			problem := f.startup(machine, deployment.Spec.Template.Labels)
			if current = append(current, problem); problem == nil {
				ready++
			}
		}
	}
	// A drain that is held up comes first, since a successor may be waiting for its room.
	problem := worst(slices.Concat(leaving, current, outdated)...)
	if blocked := blocking(problem); blocked != nil {
		return blocked
	}
	replicas := *deployment.Spec.Replicas
	progress := fmt.Sprintf("%d of %d nodes are Ready", ready, replicas)
	switch {
	case problem != nil && condition.From(problem).Reason == drainBlockedReason:
		return condition.Waiting(drainBlockedReason, "%s; %v", progress, problem)
	case problem != nil:
		return condition.Waiting(reason, "%s; %v", progress, problem)
	case ready != replicas || deployment.Status.ObservedGeneration != deployment.Generation:
		return condition.Waiting(reason, "%s", progress)
	}
	return nil
}

// startup returns what stands between a machine and a Ready node with the wanted labels.
func (f *fleet) startup(machine *clusterv1.Machine, wanted labels.Set) error {
	var step v1alpha1.JoinStep
	if vm := f.vms[machine.Spec.InfrastructureRef.Name]; vm != nil {
		if f.queued[vm.Name] {
			return condition.Waiting("WaitingForRoom", "the quota is full, so machine %s takes the room of an old one", machine.Name)
		}
		if err := condition.Needs(kindOf(vm), vm); err != nil {
			return err
		}
		step = vm.JoinStep()
	} else if machine.Spec.InfrastructureRef.APIGroup != kubeVirtTemplateKind.Group {
		return pending(machine)
	} else if !meta.IsStatusConditionTrue(machine.Status.Conditions, clusterv1.MachineInfrastructureReadyCondition) {
		return condition.Waiting("Starting", "machine %s is starting%s", machine.Name, detail(machine.Status.Conditions, clusterv1.MachineInfrastructureReadyCondition))
	}
	switch {
	case !machine.Status.NodeRef.IsDefined():
		return condition.Waiting("Joining", "machine %s runs, and its node has not joined yet%s", machine.Name, step.Note())
	case !nodeReady(machine):
		return condition.Waiting("NodeNotReady", "node %s is not Ready%s", machine.Status.NodeRef.Name, detail(machine.Status.Conditions, clusterv1.MachineNodeReadyCondition))
	case !wanted.AsSelectorPreValidated().Matches(labels.Set(machine.Labels)):
		return pending(machine)
	}
	return nil
}

// deletion returns what a machine that is being deleted waits for.
func (f *fleet) deletion(machine *clusterv1.Machine) error {
	if vm := f.vms[machine.Spec.InfrastructureRef.Name]; vm != nil && deleting(vm) {
		if blocked := blocking(needs(vm)); blocked != nil {
			return blocked
		}
	}
	step := detail(machine.Status.Conditions, clusterv1.MachineDeletingCondition)
	// It is progress: a budget holds most drains for a while.
	if strings.Contains(step, "disruption budget") {
		return condition.Waiting(drainBlockedReason, "machine %s waits for a PodDisruptionBudget, which is never overridden; if this lasts, give the workload more ready replicas or relax its budget%s",
			machine.Name, step)
	}
	return condition.Waiting("Deleting", "machine %s is being deleted%s", machine.Name, step)
}

// detail is the message of one of Cluster API's conditions, which may be a list, on one line and after a colon.
func detail(conditions []metav1.Condition, conditionType string) string {
	found := meta.FindStatusCondition(conditions, conditionType)
	if found == nil || found.Message == "" {
		return ""
	}
	return ": " + strings.Join(strings.Fields(strings.ReplaceAll(found.Message, "* ", "")), " ")
}

func remediationProblem(pool *appsv1.KubernetesNodes, machines *fleet, check *clusterv1.MachineHealthCheck) error {
	// Cluster API counts machines that are still starting as unhealthy, which matters only once one has failed.
	if !slices.ContainsFunc(machines.machines, func(m clusterv1.Machine) bool {
		return meta.IsStatusConditionFalse(m.Status.Conditions, clusterv1.MachineHealthCheckSucceededCondition)
	}) {
		return nil
	}
	allowed := meta.FindStatusCondition(check.Status.Conditions, clusterv1.MachineHealthCheckRemediationAllowedCondition)
	if allowed == nil || allowed.Reason != clusterv1.MachineHealthCheckTooManyUnhealthyReason || allowed.ObservedGeneration != check.Generation {
		return nil
	}
	return condition.Blocked("TooManyUnhealthy", "more machines of %s are unhealthy than maxUnhealthy (%s) allows, so none is replaced; fix what they have in common, or raise it",
		pool.Name, check.Spec.Remediation.TriggerIf.UnhealthyLessThanOrEqualTo)
}

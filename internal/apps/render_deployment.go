package apps

import (
	"cmp"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
)

// maxSurge rounds up, so a pool of up to four gets one more machine.
const maxSurge = "25%"

// revision is all that a pool's machines are replaced for.
type revision struct {
	template, bootstrap, version string
}

func revisionOf(machine *clusterv1.MachineSpec) revision {
	return revision{machine.InfrastructureRef.Name, ptr.Deref(machine.Bootstrap.DataSecretName, ""), machine.Version}
}

func (r revision) uses(name string) bool { return name == r.template || name == r.bootstrap }

func renderDeployment(pool *appsv1.KubernetesNodes, current revision, substrate appsv1.Substrate) (*clusterv1.MachineDeployment, error) {
	metadata, template := poolMeta(pool, DeploymentName(pool.Name)), reference("ProxmoxMachineTemplate", current.template)
	if substrate == appsv1.SubstrateKubeVirt {
		template = foreignReference(kubeVirtTemplateKind.GroupKind(), current.template)
	}
	var err error
	if metadata.Annotations, err = scaleAnnotations(&pool.Spec, substrate); err != nil {
		return nil, err
	}
	// There may be no spare GPU for a successor.
	maxUnavailable := ptr.Deref(pool.Spec.MaxUnavailable, int32(min(len(pool.Spec.GPUs), 1)))
	labels, _ := nodeLabels(&pool.Spec)
	maps.Copy(labels, poolLabels(pool))
	maps.Copy(labels, machineSelector(pool).MatchLabels)
	return &clusterv1.MachineDeployment{
		ObjectMeta: metadata,
		Spec: clusterv1.MachineDeploymentSpec{
			ClusterName: ClusterName(pool.Spec.Cluster),
			Replicas:    new(pool.Spec.MinReplicas),
			Selector:    machineSelector(pool),
			Rollout: clusterv1.MachineDeploymentRolloutSpec{Strategy: clusterv1.MachineDeploymentRolloutStrategy{
				Type: clusterv1.RollingUpdateMachineDeploymentStrategyType,
				RollingUpdate: clusterv1.MachineDeploymentRolloutStrategyRollingUpdate{
					MaxSurge:       new(intstr.FromString(maxSurge)),
					MaxUnavailable: new(intstr.FromInt32(maxUnavailable)),
				},
			}},
			Template: clusterv1.MachineTemplateSpec{
				ObjectMeta: clusterv1.ObjectMeta{Labels: labels},
				Spec: clusterv1.MachineSpec{
					ClusterName:       ClusterName(pool.Spec.Cluster),
					Version:           current.version,
					Bootstrap:         clusterv1.Bootstrap{DataSecretName: &current.bootstrap},
					InfrastructureRef: template,
				},
			},
		},
	}, nil
}

func renderHealthCheck(pool *appsv1.KubernetesNodes) *clusterv1.MachineHealthCheck {
	health := pool.Spec.Health
	return &clusterv1.MachineHealthCheck{
		ObjectMeta: poolMeta(pool, DeploymentName(pool.Name)),
		Spec: clusterv1.MachineHealthCheckSpec{
			ClusterName: ClusterName(pool.Spec.Cluster),
			Selector:    machineSelector(pool),
			Checks: clusterv1.MachineHealthCheckChecks{
				NodeStartupTimeoutSeconds: seconds(health.NodeStartupTimeout, 20*time.Minute),
				UnhealthyNodeConditions: []clusterv1.UnhealthyNodeCondition{
					{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, TimeoutSeconds: seconds(health.ReadyUnknownTimeout, 5*time.Minute)},
					{Type: corev1.NodeReady, Status: corev1.ConditionFalse, TimeoutSeconds: seconds(health.ReadyFalseTimeout, 10*time.Minute)},
				},
			},
			Remediation: clusterv1.MachineHealthCheckRemediation{TriggerIf: clusterv1.MachineHealthCheckRemediationTriggerIf{
				UnhealthyLessThanOrEqualTo: new(intstr.Parse(cmp.Or(health.MaxUnhealthy, "50%"))),
			}},
		},
	}
}

func machineSelector(pool *appsv1.KubernetesNodes) metav1.LabelSelector {
	return metav1.LabelSelector{MatchLabels: map[string]string{
		clusterv1.ClusterNameLabel:           ClusterName(pool.Spec.Cluster),
		clusterv1.MachineDeploymentNameLabel: DeploymentName(pool.Name),
	}}
}

// seconds reads a timeout. The schema lets in nothing unreadable but the empty string.
func seconds(text string, unset time.Duration) *int32 {
	timeout, err := time.ParseDuration(text)
	if err != nil {
		timeout = unset
	}
	return new(int32(timeout / time.Second))
}

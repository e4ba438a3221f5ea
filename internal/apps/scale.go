package apps

import (
	"cmp"
	"fmt"
	"maps"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
)

const (
	defaultMaxReplicas = 10
	capacityPrefix     = "capacity.cluster-autoscaler.kubernetes.io/"
	// systemDiskMiB is what Talos's own partitions take, rounded up.
	systemDiskMiB = 3 << 10
)

func maxReplicas(spec *appsv1.KubernetesNodesSpec) int32 {
	return max(ptr.Deref(spec.MaxReplicas, defaultMaxReplicas), spec.MinReplicas)
}

func scalable(spec *appsv1.KubernetesNodesSpec) bool { return maxReplicas(spec) > spec.MinReplicas }

// keepScale leaves a deployment the replicas that it has, within the pool's bounds. The write fails if they change
// meanwhile. Where no autoscaler of ours would shrink it, a pool that nobody has scaled follows minReplicas down.
func keepScale(wanted, existing *clusterv1.MachineDeployment, spec *appsv1.KubernetesNodesSpec, autoscaled bool) {
	wanted.ResourceVersion = existing.ResourceVersion
	replicas := ptr.Deref(existing.Spec.Replicas, 0)
	floor, wasScalable := existing.Annotations[clusterv1.AutoscalerMinSizeAnnotation]
	if autoscaled || wasScalable && floor != strconv.Itoa(int(replicas)) {
		wanted.Spec.Replicas = new(min(max(replicas, spec.MinReplicas), maxReplicas(spec)))
	}
}

// scaleAnnotations tell an autoscaler a pool's bounds, and what a node would offer while there is none to look at.
func scaleAnnotations(spec *appsv1.KubernetesNodesSpec, substrate appsv1.Substrate) (map[string]string, error) {
	if !scalable(spec) {
		return nil, nil
	}
	machine, instanceType, err := sizeOf(spec)
	if err != nil {
		return nil, err
	}
	kubelet, err := reserve(spec.Kubelet, machine)
	if err != nil {
		return nil, err
	}
	disk, err := diskSize(spec.DiskSize.Text)
	if err != nil {
		return nil, err
	}
	// The autoscaler takes capacity for what pods can have.
	cpu, memory := allocatable(kubelet, machine)
	annotations := map[string]string{
		clusterv1.AutoscalerMinSizeAnnotation:                       fmt.Sprint(spec.MinReplicas),
		clusterv1.AutoscalerMaxSizeAnnotation:                       fmt.Sprint(maxReplicas(spec)),
		"cluster.x-k8s.io/autoscaling-options-maxnodeprovisiontime": cmp.Or(spec.MaxNodeProvisionTime, "30m"),

		capacityPrefix + "cpu":            fmt.Sprintf("%.0fm", cpu*1000),
		capacityPrefix + "memory":         fmt.Sprint(int64(memory/mib), "Mi"),
		capacityPrefix + "ephemeral-disk": fmt.Sprint(max(disk.Value()/mib-systemDiskMiB, 0)*9/10, "Mi"),
	}
	if count := nvidiaGPUs(spec); count > 0 {
		annotations[capacityPrefix+"gpu-type"], annotations[capacityPrefix+"gpu-count"] = "nvidia.com/gpu", strconv.Itoa(count)
	}
	fromMachine, all := nodeLabels(spec)
	maps.Copy(all, fromMachine)
	if instanceType != "" && substrate == appsv1.SubstrateProxmox { // the cloud controller's
		all[corev1.LabelInstanceTypeStable] = instanceType
	}
	if len(all) > 0 {
		annotations[capacityPrefix+"labels"] = labels.Set(all).String()
	}
	var taints []string
	for _, taint := range spec.Taints {
		taints = append(taints, (&corev1.Taint{Key: taint.Key, Value: string(taint.Value), Effect: corev1.TaintEffect(taint.Effect)}).ToString())
		annotations[capacityPrefix+"taints"] = strings.Join(taints, ",")
	}
	return annotations, nil
}

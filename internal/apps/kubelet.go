package apps

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/talos"
)

const defaultHardEviction, defaultSoftEviction = "7%", "10%"

// reserve fills in the kubelet's reservations, and refuses those that leave pods nothing.
func reserve(k appsv1.Kubelet, s size) (talos.Kubelet, error) {
	cpu := fmt.Sprintf("%dm", min(max(s.Cores*50, 50), 500))
	memory := fmt.Sprintf("%dMi", min(max(s.MemoryMiB/20, 256), 1024))
	kubelet := talos.Kubelet{
		SystemReserved:     talos.Reservation{CPU: cmp.Or(k.SystemReservedCPU, cpu), Memory: cmp.Or(k.SystemReservedMemory, memory)},
		KubeReserved:       talos.Reservation{CPU: cmp.Or(k.KubeReservedCPU, cpu), Memory: cmp.Or(k.KubeReservedMemory, memory)},
		EvictionHardMemory: cmp.Or(k.EvictionHardMemory, defaultHardEviction),
		EvictionSoftMemory: cmp.Or(k.EvictionSoftMemory, defaultSoftEviction),
	}
	system, kube := kubelet.SystemReserved, kubelet.KubeReserved
	// Nothing smaller than a thousandth can be asked for.
	const least = 0.0005
	cpuLeft, memoryLeft := allocatable(kubelet, s)
	if cpuLeft < least {
		return kubelet, condition.Blocked("Invalid", "kubelet.systemReservedCpu (%s) and kubeReservedCpu (%s) use up the machine's %d cores; lower them, or choose a larger size",
			system.CPU, kube.CPU, s.Cores)
	}
	if memoryLeft < least {
		return kubelet, condition.Blocked("Invalid", "kubelet.systemReservedMemory (%s), kubeReservedMemory (%s) and evictionHardMemory (%s) use up the machine's %dMi; lower them, or choose a larger size",
			system.Memory, kube.Memory, kubelet.EvictionHardMemory, s.MemoryMiB)
	}
	return kubelet, nil
}

// allocatable returns the cores and bytes that pods can have.
func allocatable(k talos.Kubelet, s size) (cpu, memory float64) {
	return remainder(float64(s.Cores), k.SystemReserved.CPU, k.KubeReserved.CPU),
		remainder(float64(s.MemoryMiB)*mib, k.SystemReserved.Memory, k.KubeReserved.Memory, k.EvictionHardMemory)
}

// remainder returns what the amounts and percentages leave of total. The schema has checked their form.
func remainder(total float64, parts ...string) float64 {
	left := total
	for _, part := range parts {
		if number, isPercent := strings.CutSuffix(part, "%"); isPercent {
			percent, _ := strconv.ParseFloat(number, 64)
			left -= total * percent / 100
		} else if q, err := resource.ParseQuantity(part); err == nil {
			left -= q.AsApproximateFloat64()
		}
	}
	return left
}

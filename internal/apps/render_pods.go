package apps

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

const (
	// cpuOvercommit is Cozystack's: a container asks for a tenth of its limit.
	cpuOvercommit = 10
	nobody        = 65534
)

// preset reads one of Cozystack's resourcesPresets. The schema has checked its form.
func preset(name string) (milliCPU, memoryMiB int) {
	steps := []string{"nano", "micro", "small", "medium", "large", "xlarge", "2xlarge", "4xlarge"}
	series, step, named := strings.Cut(name, ".")
	if !named {
		if i := slices.Index(steps, name); i >= slices.Index(steps, "medium") {
			return preset("c1." + steps[i-1])
		}
		return preset("t1." + name)
	}
	quarters := 1 << max(slices.Index(steps, step), 0)
	return 250 * quarters, quarters * map[string]int{"t1": 128, "c1": 256, "s1": 512, "u1": 1024, "m1": 2048}[series]
}

func requirements(cpu, memory resource.Quantity) corev1.ResourceRequirements {
	share := resource.NewMilliQuantity(max(cpu.MilliValue()/cpuOvercommit, 1), resource.DecimalSI)
	return corev1.ResourceRequirements{
		Limits:   corev1.ResourceList{corev1.ResourceCPU: cpu, corev1.ResourceMemory: memory},
		Requests: corev1.ResourceList{corev1.ResourceCPU: *share, corev1.ResourceMemory: memory},
	}
}

func unprivileged() *corev1.SecurityContext {
	return &corev1.SecurityContext{
		RunAsUser: new(int64(nobody)), RunAsGroup: new(int64(nobody)), RunAsNonRoot: new(true),
		AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
		Capabilities:   &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
}

func secretVolume(name, secret string, keys ...string) corev1.Volume {
	source := &corev1.SecretVolumeSource{SecretName: secret}
	for _, key := range keys {
		source.Items = append(source.Items, corev1.KeyToPath{Key: key, Path: key})
	}
	return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{Secret: source}}
}

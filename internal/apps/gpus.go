package apps

import (
	"path"
	"slices"
	"strings"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// maxDevices is what a Proxmox VM takes.
const maxDevices = 16

// devicesOf drops the vendor from a name such as nvidia.com/A10, because a mapping's name has no slash.
func devicesOf(gpus []appsv1.Reference) (devices []v1alpha1.Device) {
	for _, gpu := range gpus {
		devices = append(devices, v1alpha1.Device{Mapping: path.Base(gpu.Name)})
	}
	return devices
}

func (g *grant) checkGPUs(gpus []appsv1.Reference) error {
	if len(gpus) > maxDevices {
		return condition.Blocked("Invalid", "gpus has %d entries; a Proxmox VM takes at most %d", len(gpus), maxDevices)
	}
	for i, device := range devicesOf(gpus) {
		if !slices.Contains(g.tenant.Spec.Devices, device.Mapping) {
			return condition.Blocked("NotGranted", "gpus: %q is not granted to this namespace; its devices are: %s", gpus[i].Name, condition.List(g.tenant.Spec.Devices))
		}
	}
	return nil
}

func nvidiaGPUs(spec *appsv1.KubernetesNodesSpec) (count int) {
	for _, gpu := range spec.GPUs {
		if strings.HasPrefix(gpu.Name, "nvidia.com/") {
			count++
		}
	}
	return count
}

func kernelModules(spec *appsv1.KubernetesNodesSpec) []appsv1.KernelModule {
	switch {
	case spec.KernelModules != nil:
		return *spec.KernelModules
	case nvidiaGPUs(spec) > 0:
		return []appsv1.KernelModule{{Name: "nvidia"}, {Name: "nvidia_uvm"}, {Name: "nvidia_drm"}, {Name: "nvidia_modeset"}}
	}
	return nil
}

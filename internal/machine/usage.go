package machine

import (
	"cmp"
	"context"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/proxmox"
)

const mebibyte = 1 << 20

// Usage is what a tenant's guests count for against its quota.
type Usage struct {
	Guests, Cores, MemoryBytes, DiskBytes int64
}

// UsageOf sums the machines of a tenant that have been given a host. It makes no call to Proxmox.
func UsageOf(ctx context.Context, reader client.Reader, tenant string) (Usage, error) {
	var machines v1alpha1.ProxmoxMachineList
	if err := reader.List(ctx, &machines, client.InNamespace(tenant), client.UnsafeDisableDeepCopy); err != nil {
		return Usage{}, err
	}
	var usage Usage
	for i := range machines.Items {
		if spec := &machines.Items[i].Spec; spec.Placement != nil && !IsRemains(&machines.Items[i]) {
			usage.add(reservedBy(&spec.MachineConfig, spec.Placement))
		}
	}
	return usage, nil
}

func (u *Usage) add(r *v1alpha1.Reserved) {
	// A retired replica has none, and counts only with its disks.
	if r.Cores > 0 {
		u.Guests++
	}
	u.Cores += int64(r.Cores)
	u.MemoryBytes += int64(r.MemoryMiB) * mebibyte
	for _, size := range r.DiskMiB {
		u.DiskBytes += size * mebibyte
	}
}

// reservedBy falls back on the spec for a placement that an earlier release saved.
func reservedBy(config *v1alpha1.MachineConfig, placement *v1alpha1.Placement) *v1alpha1.Reserved {
	if placement.Reserved != nil {
		return placement.Reserved
	}
	return needsOf(config, placement.Storage, 0)
}

// needsOf is what a machine takes if its disks default to storage and its image has imageBytes.
func needsOf(config *v1alpha1.MachineConfig, storage string, imageBytes int64) *v1alpha1.Reserved {
	needs := &v1alpha1.Reserved{Cores: config.Cores, MemoryMiB: config.MemoryMiB, ImageMiB: proxmox.Mebibytes(imageBytes), HighAvailability: config.HighAvailability}
	if config.DiskSize != nil {
		imageBytes = max(imageBytes, config.DiskSize.Value())
	}
	needs.DiskMiB = map[string]int64{storage: proxmox.Mebibytes(imageBytes)}
	for _, disk := range config.Disks {
		needs.DiskMiB[cmp.Or(disk.Storage, storage)] += proxmox.Mebibytes(disk.Size.Value())
	}
	for _, device := range config.Devices {
		needs.Devices = append(needs.Devices, device.Mapping)
	}
	return needs
}

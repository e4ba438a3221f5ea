package metrics

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/machine"
	"moorage.dev/moorage/internal/volume"
)

// Usage is how much of one resource a tenant holds.
type Usage struct {
	// Resource is named as in the tenant's quota, or is volumes.
	Resource string `json:"resource"`
	// Storage is set for the volumes on one storage, and empty for all together.
	Storage string `json:"storage,omitempty"`
	// Bytes says that the figures are sizes, not counts.
	Bytes bool  `json:"-"`
	Used  int64 `json:"used"`
	// Quota is nil where there is none.
	Quota *int64 `json:"quota,omitempty"`
}

// UsageOf counts what a tenant's quotas count. It makes no call to Proxmox.
func UsageOf(ctx context.Context, reader client.Reader, tenant *v1alpha1.ProxmoxTenant) ([]Usage, error) {
	guests, err := machine.UsageOf(ctx, reader, tenant.Name)
	if err != nil {
		return nil, err
	}
	subnets, balancers, err := networkUsage(ctx, reader, tenant)
	if err != nil {
		return nil, err
	}
	volumes, err := volumeUsage(ctx, reader, tenant)
	quota := tenant.Spec.Quota
	return append([]Usage{
		{Resource: "guests", Used: guests.Guests, Quota: count(quota.Guests)},
		{Resource: "cores", Used: guests.Cores, Quota: count(quota.Cores)},
		{Resource: "memory", Bytes: true, Used: guests.MemoryBytes, Quota: size(quota.Memory)},
		{Resource: "disk", Bytes: true, Used: guests.DiskBytes, Quota: size(quota.Disk)},
		{Resource: "subnets", Used: subnets, Quota: count(quota.Subnets)},
		{Resource: "loadBalancers", Used: balancers, Quota: count(quota.LoadBalancers)},
	}, volumes...), err
}

func networkUsage(ctx context.Context, reader client.Reader, tenant *v1alpha1.ProxmoxTenant) (subnets, balancers int64, err error) {
	var networks v1alpha1.ProxmoxNetworkList
	if err := reader.List(ctx, &networks, client.InNamespace(tenant.Name), client.UnsafeDisableDeepCopy); err != nil {
		return 0, 0, err
	}
	for i := range networks.Items {
		if spec := &networks.Items[i].Spec; spec.VPC != "" && spec.VLAN != 0 {
			subnets++
		}
	}
	var claims ipamv1.IPAddressClaimList
	err = reader.List(ctx, &claims, client.InNamespace(tenant.Name), client.HasLabels{v1alpha1.LoadBalancerLabel}, client.UnsafeDisableDeepCopy)
	return subnets, int64(len(claims.Items)), err
}

func volumeUsage(ctx context.Context, reader client.Reader, tenant *v1alpha1.ProxmoxTenant) ([]Usage, error) {
	entries, err := volume.List(ctx, reader, client.InNamespace(tenant.Name), client.UnsafeDisableDeepCopy)
	if err != nil {
		return nil, err
	}
	used, quotas := map[string]int64{"": 0}, map[string]*int64{}
	for _, e := range entries {
		used[""] += e.Ledger().ReservedBytes
		used[e.Ledger().Storage] += e.Ledger().ReservedBytes
	}
	for _, quota := range tenant.Spec.VolumeQuotas {
		used[quota.Storage] += 0
		if limit, other := size(&quota.Size), quotas[quota.Storage]; other == nil || *limit < *other {
			quotas[quota.Storage] = limit
		}
	}
	var usage []Usage
	for _, storage := range slices.Sorted(maps.Keys(used)) {
		usage = append(usage, Usage{Resource: "volumes", Storage: storage, Bytes: true, Used: used[storage], Quota: quotas[storage]})
	}
	return usage, nil
}

func count(limit *int32) *int64 {
	if limit == nil {
		return nil
	}
	return new(int64(*limit))
}

func size(limit *resource.Quantity) *int64 {
	if limit == nil {
		return nil
	}
	return new(limit.Value())
}

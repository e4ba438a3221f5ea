package machine

import (
	"context"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
)

// largestDisk keeps sums of sizes far from overflowing.
var largestDisk = resource.MustParse("1Pi")

// invalid is for what no grant would make possible.
func invalid(format string, args ...any) error {
	return condition.Blocked("InvalidMachine", format, args...)
}

// checkRequest refuses what the machine or its cluster asks for outside the grant.
func (p *pass) checkRequest(o order) error {
	spec, t := &p.machine.Spec, p.grant.Tenant
	use := tenant.Use{Hosts: slices.Concat(o.infra.Spec.Hosts, spec.Hosts), Storage: spec.Storage}
	for _, device := range spec.Devices {
		use.Devices = append(use.Devices, device.Mapping)
	}
	if err := p.grant.Check(use); err != nil {
		return err
	}
	for _, disk := range spec.Disks {
		if disk.Size.Sign() <= 0 || disk.Size.Cmp(largestDisk) > 0 {
			return invalid("disk %s has the size %s; give one above 0 and up to %s", disk.Name, &disk.Size, &largestDisk)
		}
		if err := p.grant.Check(tenant.Use{Storage: disk.Storage}); err != nil {
			return err
		}
	}
	switch vmids := spec.VMIDs; {
	case spec.DiskSize != nil && (spec.DiskSize.Sign() < 0 || spec.DiskSize.Cmp(largestDisk) > 0):
		return invalid("diskSize is %s; give a size up to %s", spec.DiskSize, &largestDisk)
	case vmids != nil && (!t.Spec.VMIDs.Contains(vmids.First) || !t.Spec.VMIDs.Contains(vmids.Last)):
		return condition.Blocked("NotGranted", "VMIDs %d-%d are not all granted to tenant %s, which has %d-%d; choose a range within those",
			vmids.First, vmids.Last, t.Name, t.Spec.VMIDs.First, t.Spec.VMIDs.Last)
	case spec.HighAvailability && !t.Spec.HighAvailability:
		return condition.Blocked("NotGranted", "Proxmox HA is not granted to tenant %s; leave highAvailability out, or ask the operator to set it on the ProxmoxTenant", t.Name)
	}
	return nil
}

// checkAddresses holds a pool of the user's own choosing to what is granted on the NIC's bridge and VLAN.
func (p *pass) checkAddresses(nics []nic) error {
	for _, n := range nics {
		for _, l := range n.leases {
			check := func(network v1alpha1.TenantNetwork) error {
				return p.grant.Check(tenant.Use{Addresses: map[string][]netip.Addr{network.Name: {l.address.Addr()}}})
			}
			grants := func(other v1alpha1.TenantNetwork) bool {
				return other.Bridge == n.Bridge && other.VLAN == n.VLAN && check(other) == nil
			}
			if err := check(n.network); err != nil && !slices.ContainsFunc(p.grant.Tenant.Spec.Networks, grants) {
				return err
			}
		}
	}
	return nil
}

// checkWiped keeps a tenant from reading, in a new disk, what others have deleted.
func (p *pass) checkWiped(ctx context.Context, inventory *site.Inventory, needs *v1alpha1.Reserved) error {
	for storage := range needs.DiskMiB {
		if err := p.grant.Site.CheckWiped(ctx, inventory, storage); err != nil {
			return err
		}
	}
	return nil
}

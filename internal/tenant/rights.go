package tenant

import (
	"slices"
	"strconv"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/site"
)

// archiveRole only reads. It is the inventory's, so that a site needs no new role for it.
var archiveRole = site.InventoryRights()[0].Role

// rights are all that a tenant's token may do.
func rights(s *site.Site, t *v1alpha1.ProxmoxTenant, zoned []v1alpha1.TenantNetwork) []site.Right {
	all := []site.Right{
		{Path: "/pool/" + t.Spec.Pool, Role: site.GuestsRole},
		{Path: "/pool/" + s.Object.Spec.Templates.Pool, Role: site.TemplatesRole},
		{Path: "/storage/" + seedStorageOf(t), Role: site.SeedRole},
	}
	for _, storage := range t.Spec.Storages {
		all = append(all, site.Right{Path: "/storage/" + storage, Role: site.StorageRole})
	}
	for _, storage := range t.Spec.ArchiveStorages {
		all = append(all, site.Right{Path: "/storage/" + storage, Role: archiveRole})
	}
	for _, device := range t.Spec.Devices {
		all = append(all, site.Right{Path: site.DevicesPath + "/" + device, Role: site.DeviceRole})
	}
	return slices.Concat(all, networkRights(t.Spec.Networks), networkRights(zoned))
}

func networkRights(networks []v1alpha1.TenantNetwork) []site.Right {
	var all []site.Right
	for _, network := range networks {
		// The right to the untagged network must not reach the VLANs below it.
		right := site.Right{Path: site.BridgesPath + "/" + network.Bridge, Role: site.NetworkRole, Exact: network.VLAN == 0}
		if network.VLAN != 0 {
			right.Path += "/" + strconv.Itoa(int(network.VLAN))
		}
		all = append(all, right)
	}
	return all
}

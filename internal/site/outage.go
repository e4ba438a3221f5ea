package site

import (
	"context"
	"slices"

	"moorage.dev/moorage/internal/proxmox"
)

// StorageOut reports whether a storage is disabled, or inactive on a host that is online. One that the host does not
// have at all is not out, since it will not come back. While the storage is active, this costs no call.
func (s *Site) StorageOut(ctx context.Context, host, storage string) (bool, error) {
	inventory, err := s.Inventory(ctx)
	if err == nil && !inventory.Hosts[host].Storages[storage].Active {
		inventory, err = s.InventoryWithin(ctx, Fresh)
	}
	if err != nil || !inventory.Hosts[host].Online {
		return false, err
	}
	if seen, listed := inventory.Hosts[host].Storages[storage]; listed {
		return !seen.Active, nil
	}
	defined, err := s.Auditor.StorageSettings(ctx)
	return slices.ContainsFunc(defined, func(d proxmox.StorageSettings) bool { return d.ID == storage && d.Disabled == 1 }), err
}

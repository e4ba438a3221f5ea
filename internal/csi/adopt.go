package csi

import (
	spec "github.com/container-storage-interface/spec/lib/go/csi"

	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
)

// Accessible says where a volume that CreateVolume did not make can be attached.
func Accessible(grant *tenant.Grant, inventory *site.Inventory, storage string) []*spec.Topology {
	return accessible(grant, inventory, storage)
}

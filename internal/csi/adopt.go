package csi

import (
	"context"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
)

// Accessible says where a cluster can attach a volume that CreateVolume did not make.
func Accessible(ctx context.Context, c client.Client, cluster client.ObjectKey, grant *tenant.Grant, inventory *site.Inventory, storage string) ([]*spec.Topology, error) {
	zones, err := (&Controller{service: &Service{Client: c}, cluster: cluster}).zones(ctx)
	return zones.accessible(grant, inventory, storage), err
}

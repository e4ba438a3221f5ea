package csi

import (
	"context"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/site"
)

// Service serves all clusters. It needs SetupWithManager, and package volume's controllers running.
type Service struct {
	Client    client.Client
	APIReader client.Reader
	Sites     *site.Registry
	// Version is what GetPluginInfo reports.
	Version string
}

// SetupWithManager lets calls hear of changes to the ledger.
func (s *Service) SetupWithManager(ctrl.Manager) error { return nil }

// Controller is the CSI controller and identity service of one cluster.
type Controller struct {
	spec.UnimplementedControllerServer
	spec.UnimplementedIdentityServer

	service *Service
	cluster types.NamespacedName
}

// For returns the service confined to a Cluster API cluster's own ledger entries and machines. It costs nothing.
func (s *Service) For(cluster types.NamespacedName) *Controller {
	return &Controller{service: s, cluster: cluster}
}

// SetRetain says whether a volume or snapshot is to outlive the cluster. It writes only if that changes.
func (c *Controller) SetRetain(context.Context, string, bool) error {
	return status.Error(codes.Unimplemented, "SetRetain")
}

// Release retains a detached volume or a snapshot, and gives it up to the tenant's other clusters.
func (c *Controller) Release(context.Context, string) error {
	return status.Error(codes.Unimplemented, "Release")
}

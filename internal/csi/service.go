package csi

import (
	"context"
	"sync"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/volume"
)

// Service serves all clusters. It needs SetupWithManager, and package volume's controllers running.
type Service struct {
	Client    client.Client
	APIReader client.Reader
	Sites     *site.Registry
	// Version is what GetPluginInfo reports.
	Version string

	// holds lets one of a cluster's first calls write its finalizer for all.
	holds singleflight.Group

	mu sync.Mutex
	// listeners are the calls that wait for each entry.
	listeners map[client.ObjectKey]map[chan struct{}]bool
}

// SetupWithManager lets calls hear of changes to the ledger.
func (s *Service) SetupWithManager(mgr ctrl.Manager) error {
	for _, kind := range []string{volume.Kind, volume.SnapshotKind} {
		informer, err := mgr.GetCache().GetInformer(context.Background(), volume.New(kind))
		if err != nil {
			return err
		}
		_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: s.changed, UpdateFunc: func(_, obj any) { s.changed(obj) }, DeleteFunc: s.changed})
		if err != nil {
			return err
		}
	}
	return nil
}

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

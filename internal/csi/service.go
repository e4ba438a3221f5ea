package csi

import (
	"context"
	"errors"
	"sync"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"golang.org/x/sync/singleflight"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/internal/tenant"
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

func (s *Service) changed(obj any) {
	name, _ := toolscache.DeletionHandlingObjectToName(obj) // An informer passes only objects.
	s.mu.Lock()
	defer s.mu.Unlock()
	for listener := range s.listeners[name.AsNamespacedName()] {
		select {
		case listener <- struct{}{}:
		default:
		}
	}
}

func (s *Service) listen(key client.ObjectKey) (changes <-chan struct{}, stop func()) {
	listener := make(chan struct{}, 1)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listeners == nil {
		s.listeners = map[client.ObjectKey]map[chan struct{}]bool{}
	}
	if s.listeners[key] == nil {
		s.listeners[key] = map[chan struct{}]bool{}
	}
	s.listeners[key][listener] = true
	return listener, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if delete(s.listeners[key], listener); len(s.listeners[key]) == 0 {
			delete(s.listeners, key)
		}
	}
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

// GetPluginInfo names the driver.
func (c *Controller) GetPluginInfo(context.Context, *spec.GetPluginInfoRequest) (*spec.GetPluginInfoResponse, error) {
	version := c.service.Version
	if version == "" {
		version = "unknown"
	}
	return &spec.GetPluginInfoResponse{Name: DriverName, VendorVersion: version}, nil
}

// GetPluginCapabilities lists what the driver as a whole can do.
func (*Controller) GetPluginCapabilities(context.Context, *spec.GetPluginCapabilitiesRequest) (*spec.GetPluginCapabilitiesResponse, error) {
	service := func(t spec.PluginCapability_Service_Type) *spec.PluginCapability {
		return &spec.PluginCapability{Type: &spec.PluginCapability_Service_{Service: &spec.PluginCapability_Service{Type: t}}}
	}
	return &spec.GetPluginCapabilitiesResponse{Capabilities: []*spec.PluginCapability{
		service(spec.PluginCapability_Service_CONTROLLER_SERVICE),
		service(spec.PluginCapability_Service_VOLUME_ACCESSIBILITY_CONSTRAINTS),
		{Type: &spec.PluginCapability_VolumeExpansion_{VolumeExpansion: &spec.PluginCapability_VolumeExpansion{Type: spec.PluginCapability_VolumeExpansion_ONLINE}}},
	}}, nil
}

// Probe always succeeds: the state of Proxmox shows in each call.
func (*Controller) Probe(context.Context, *spec.ProbeRequest) (*spec.ProbeResponse, error) {
	return &spec.ProbeResponse{}, nil
}

// ControllerGetCapabilities lists the calls that the controller serves.
func (*Controller) ControllerGetCapabilities(context.Context, *spec.ControllerGetCapabilitiesRequest) (*spec.ControllerGetCapabilitiesResponse, error) {
	response := &spec.ControllerGetCapabilitiesResponse{}
	for _, t := range []spec.ControllerServiceCapability_RPC_Type{
		spec.ControllerServiceCapability_RPC_CREATE_DELETE_VOLUME, spec.ControllerServiceCapability_RPC_PUBLISH_UNPUBLISH_VOLUME,
		spec.ControllerServiceCapability_RPC_EXPAND_VOLUME, spec.ControllerServiceCapability_RPC_CLONE_VOLUME,
		spec.ControllerServiceCapability_RPC_CREATE_DELETE_SNAPSHOT, spec.ControllerServiceCapability_RPC_LIST_SNAPSHOTS,
		spec.ControllerServiceCapability_RPC_LIST_VOLUMES, spec.ControllerServiceCapability_RPC_LIST_VOLUMES_PUBLISHED_NODES,
		spec.ControllerServiceCapability_RPC_GET_CAPACITY, spec.ControllerServiceCapability_RPC_SINGLE_NODE_MULTI_WRITER,
	} {
		response.Capabilities = append(response.Capabilities, &spec.ControllerServiceCapability{
			Type: &spec.ControllerServiceCapability_Rpc{Rpc: &spec.ControllerServiceCapability_RPC{Type: t}},
		})
	}
	return response, nil
}

// open returns the cluster's grant and its site's inventory, which normally costs no call to Proxmox.
func (c *Controller) open(ctx context.Context) (*tenant.Grant, *site.Inventory, error) {
	grant, err := tenant.Open(ctx, c.service.Client, c.service.Sites, c.cluster.Namespace)
	if err != nil {
		return nil, nil, asStatus(err)
	}
	inventory, err := grant.Site.Inventory(ctx)
	return grant, inventory, asStatus(site.Explain(err))
}

var codesByReason = map[string]codes.Code{
	"NotGranted":                  codes.InvalidArgument,
	site.VMIDsExhaustedReason:     codes.ResourceExhausted,
	volume.QuotaExceededReason:    codes.ResourceExhausted,
	volume.NoStorageReason:        codes.ResourceExhausted,
	volume.AttachLimitReason:      codes.ResourceExhausted,
	volume.NoSourceReason:         codes.NotFound,
	volume.NoMachineReason:        codes.NotFound,
	volume.WaitingForDetachReason: codes.FailedPrecondition,
}

// asStatus gives an error its gRPC code. Whatever has none may pass, and so is Unavailable.
func asStatus(err error) error {
	if _, ok := status.FromError(err); ok {
		return err
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return status.FromContextError(err).Err()
	}
	code, ok := codesByReason[condition.From(err).Reason]
	if !ok {
		code = codes.Unavailable
	}
	return status.Error(code, err.Error())
}

func invalid(format string, args ...any) error {
	return status.Errorf(codes.InvalidArgument, format, args...)
}

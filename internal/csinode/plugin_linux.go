package csinode

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"github.com/google/uuid"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"moorage.dev/moorage/internal/csi"
)

// plugin remembers nothing between calls: the disks and the mounts are its state.
type plugin struct {
	spec.UnimplementedIdentityServer
	spec.UnimplementedNodeServer
	Options
	nodeID string
	// busy maps a volume's id to its *operation.
	busy sync.Map
}

func newPlugin(options Options) (*plugin, error) {
	path := filepath.Join(options.SysRoot, "class/dmi/id/product_uuid")
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("reading this machine's SMBIOS UUID, which takes root in a VM: %w", err)
	}
	id, err := uuid.Parse(strings.TrimSpace(string(text)))
	if err != nil {
		return nil, fmt.Errorf("%s holds no UUID: %w", path, err)
	}
	return &plugin{Options: options, nodeID: id.String()}, nil
}

// An operation is the one call that may work on a volume.
type operation struct{ doing atomic.Pointer[string] }

func (o *operation) report(format string, args ...any) {
	o.doing.Store(new(fmt.Sprintf(format, args...)))
}

// exclusively runs work unless the volume is busy. The work outlasts its caller, who gives up after two minutes: it
// would otherwise start over at each retry. The retries are told how far it is.
func (p *plugin) exclusively(ctx context.Context, volume string, work func(context.Context, *operation) error) error {
	op := &operation{}
	op.report("an earlier call is still running")
	if other, busy := p.busy.LoadOrStore(volume, op); busy {
		return status.Errorf(codes.Aborted, "volume %s is busy: %s", volume, *other.(*operation).doing.Load())
	}
	defer p.busy.Delete(volume)
	return withCode(volume, work(context.WithoutCancel(ctx), op))
}

// withCode names the volume in an error, and makes an unforeseen one Internal.
func withCode(volume string, err error) error {
	if err == nil {
		return nil
	}
	s, ok := status.FromError(err)
	if !ok {
		s = status.New(codes.Internal, err.Error())
	}
	return status.Errorf(s.Code(), "volume %s: %s", volume, s.Message())
}

// needs checks the two arguments that every call on a volume has.
func needs(volume, path string) error {
	if volume == "" || path == "" {
		return status.Error(codes.InvalidArgument, "the call needs a volume id and a path")
	}
	return nil
}

func (p *plugin) GetPluginInfo(context.Context, *spec.GetPluginInfoRequest) (*spec.GetPluginInfoResponse, error) {
	return &spec.GetPluginInfoResponse{Name: csi.DriverName, VendorVersion: p.Version}, nil
}

// GetPluginCapabilities leaves out topology, which only the controller service deals in.
func (p *plugin) GetPluginCapabilities(context.Context, *spec.GetPluginCapabilitiesRequest) (*spec.GetPluginCapabilitiesResponse, error) {
	return &spec.GetPluginCapabilitiesResponse{Capabilities: []*spec.PluginCapability{
		{Type: &spec.PluginCapability_Service_{Service: &spec.PluginCapability_Service{Type: spec.PluginCapability_Service_CONTROLLER_SERVICE}}},
		{Type: &spec.PluginCapability_VolumeExpansion_{VolumeExpansion: &spec.PluginCapability_VolumeExpansion{Type: spec.PluginCapability_VolumeExpansion_ONLINE}}},
	}}, nil
}

func (p *plugin) Probe(context.Context, *spec.ProbeRequest) (*spec.ProbeResponse, error) {
	return &spec.ProbeResponse{Ready: wrapperspb.Bool(true)}, nil
}

// NodeGetInfo names no topology, since a guest cannot know its host. The cloud controller labels the Node with it.
func (p *plugin) NodeGetInfo(context.Context, *spec.NodeGetInfoRequest) (*spec.NodeGetInfoResponse, error) {
	return &spec.NodeGetInfoResponse{NodeId: p.nodeID, MaxVolumesPerNode: csi.AttachLimit}, nil
}

func (p *plugin) NodeGetCapabilities(context.Context, *spec.NodeGetCapabilitiesRequest) (*spec.NodeGetCapabilitiesResponse, error) {
	response := &spec.NodeGetCapabilitiesResponse{}
	for _, call := range []spec.NodeServiceCapability_RPC_Type{
		spec.NodeServiceCapability_RPC_STAGE_UNSTAGE_VOLUME, spec.NodeServiceCapability_RPC_GET_VOLUME_STATS, spec.NodeServiceCapability_RPC_EXPAND_VOLUME,
	} {
		response.Capabilities = append(response.Capabilities,
			&spec.NodeServiceCapability{Type: &spec.NodeServiceCapability_Rpc{Rpc: &spec.NodeServiceCapability_RPC{Type: call}}})
	}
	return response, nil
}

package csinode

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	registration "k8s.io/kubelet/pkg/apis/pluginregistration/v1"

	"moorage.dev/moorage/internal/csi"
)

// Serve runs the plugin until ctx ends or the kubelet refuses it. Calls in flight are finished first.
func Serve(ctx context.Context, options Options) error {
	p, err := newPlugin(options)
	if err != nil {
		return err
	}
	for _, program := range Programs() {
		if _, err := exec.LookPath(program); err != nil {
			options.Log.Info("Some volumes will not mount", "reason", missing(program))
		}
	}
	endpoint := filepath.Join(options.KubeletDir, "plugins", csi.DriverName, "csi.sock")
	r := &registrar{endpoint: endpoint, refused: make(chan string, 1)}
	server := grpc.NewServer(grpc.UnaryInterceptor(p.logFailures))
	spec.RegisterIdentityServer(server, p)
	spec.RegisterNodeServer(server, p)
	registration.RegisterRegistrationServer(server, r)
	defer server.Stop()

	group, ctx := errgroup.WithContext(ctx)
	// The kubelet calls as soon as it sees the second socket.
	for _, path := range []string{endpoint, filepath.Join(options.KubeletDir, "plugins_registry", csi.DriverName+"-reg.sock")} {
		listener, err := listen(ctx, path)
		if err != nil {
			return fmt.Errorf("listening for the kubelet: %w", err)
		}
		group.Go(func() error {
			if err := server.Serve(listener); !errors.Is(err, grpc.ErrServerStopped) {
				return err
			}
			return nil
		})
	}
	options.Log.Info("Serving", "node", p.nodeID, "endpoint", endpoint)
	group.Go(func() error {
		defer server.GracefulStop()
		select {
		case <-ctx.Done():
			return nil
		case reason := <-r.refused:
			return fmt.Errorf("the kubelet refused the plugin: %s", reason)
		}
	})
	return group.Wait()
}

// listen replaces the socket that a killed plugin leaves.
func listen(ctx context.Context, path string) (net.Listener, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return nil, err
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return new(net.ListenConfig).Listen(ctx, "unix", path)
}

func (p *plugin) logFailures(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	response, err := handle(ctx, request)
	if err != nil {
		p.Log.Info("Call failed", "method", filepath.Base(info.FullMethod), "error", err.Error())
	}
	return response, err
}

// registrar does what other drivers need a sidecar for.
type registrar struct {
	registration.UnimplementedRegistrationServer
	endpoint string
	refused  chan string
}

func (r *registrar) GetInfo(context.Context, *registration.InfoRequest) (*registration.PluginInfo, error) {
	return &registration.PluginInfo{Type: registration.CSIPlugin, Name: csi.DriverName, Endpoint: r.endpoint, SupportedVersions: []string{"1.0.0"}}, nil
}

// NotifyRegistrationStatus ends a refused plugin, so that the reason shows in its pod's status and it starts afresh.
func (r *registrar) NotifyRegistrationStatus(_ context.Context, status *registration.RegistrationStatus) (*registration.RegistrationStatusResponse, error) {
	if !status.GetPluginRegistered() {
		select {
		case r.refused <- status.GetError():
		default:
		}
	}
	return &registration.RegistrationStatusResponse{}, nil
}

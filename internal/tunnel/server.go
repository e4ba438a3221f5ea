package tunnel

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"os"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	clientproto "sigs.k8s.io/apiserver-network-proxy/konnectivity-client/proto/client"
	"sigs.k8s.io/apiserver-network-proxy/pkg/server"
	"sigs.k8s.io/apiserver-network-proxy/pkg/server/proxystrategies"
	agentproto "sigs.k8s.io/apiserver-network-proxy/proto/agent"
)

// Serve takes the API server's requests on a Unix socket, and agents on a TCP address, until ctx ends. It dials nothing.
func Serve(ctx context.Context, socket, address string, own Credentials) error {
	authority, err := own.authority()
	if err != nil {
		return err
	}
	// A kubelet is reached through its own node's agent, and all else through any.
	strategies := []proxystrategies.ProxyStrategy{proxystrategies.ProxyStrategyDestHost, proxystrategies.ProxyStrategyDefault}
	proxy := server.NewProxyServer(uuid.NewString(), strategies, 1, &server.AgentTokenAuthenticationOptions{}, serverBuffer)
	front := grpc.NewServer()
	clientproto.RegisterProxyServiceServer(front, proxy)
	back := grpc.NewServer(
		grpc.Creds(credentials.NewTLS(&tls.Config{
			MinVersion:       tls.VersionTLS13,
			GetCertificate:   func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return own.certificate() },
			ClientAuth:       tls.RequireAndVerifyClientCert,
			ClientCAs:        authority,
			VerifyConnection: onlyAgents,
		})),
		grpc.ConnectionTimeout(handshakeTimeout),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: pingInterval, Timeout: pingTimeout}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: pingInterval / 2, PermitWithoutStream: true}),
	)
	agentproto.RegisterAgentServiceServer(back, proxy)

	if err := os.Remove(socket); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return serve(ctx, front, "unix", socket) })
	group.Go(func() error { return serve(ctx, back, "tcp", address) })
	return group.Wait()
}

// onlyAgents keeps out the cluster's other clients, whose certificates come from the same authority.
func onlyAgents(state tls.ConnectionState) error {
	if state.PeerCertificates[0].Subject.CommonName != AgentName {
		return errors.New("the certificate is not the tunnel agent's")
	}
	return nil
}

func serve(ctx context.Context, s *grpc.Server, network, address string) error {
	listener, err := new(net.ListenConfig).Listen(ctx, network, address)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, s.Stop)()
	if err := s.Serve(listener); ctx.Err() == nil {
		return err
	}
	return nil
}

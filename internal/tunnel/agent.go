package tunnel

import (
	"context"
	"crypto/tls"
	"net/netip"
	"net/url"
	"time"

	"github.com/google/uuid"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	"sigs.k8s.io/apiserver-network-proxy/pkg/agent"
)

const maxRedialDelay = 5 * time.Second

// Agent is a worker's end of the tunnel.
type Agent struct {
	// Server is the tunnel's host and port.
	Server string
	// Node, if valid, is this worker's address. Connections to it come through this agent.
	Node        netip.Addr
	Credentials Credentials
}

// Run keeps a connection to the server, and dials what the server asks for, until ctx ends.
func (a Agent) Run(ctx context.Context) error {
	authority, err := a.Credentials.authority()
	if err != nil {
		return err
	}
	identifiers := url.Values{}
	if a.Node.Is4() {
		identifiers.Set("ipv4", a.Node.String())
	} else if a.Node.Is6() {
		identifiers.Set("ipv6", a.Node.String())
	}
	config := agent.ClientSetConfig{
		Address: a.Server, AgentID: uuid.NewString(), AgentIdentifiers: identifiers.Encode(),
		SyncInterval: time.Second, SyncIntervalCap: maxRedialDelay, ProbeInterval: time.Second, XfrChannelSize: agentBuffer,
		DialOptions: []grpc.DialOption{
			grpc.WithTransportCredentials(credentials.NewTLS(&tls.Config{
				MinVersion:           tls.VersionTLS13,
				RootCAs:              authority,
				GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return a.Credentials.certificate() },
			})),
			grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingInterval, Timeout: pingTimeout, PermitWithoutStream: true}),
			grpc.WithNoProxy(),
		},
	}
	clients := config.NewAgentClientSet(nil, ctx.Done())
	clients.SetServerCounter(oneServer{})
	clients.Serve()
	<-ctx.Done()
	return nil
}

type oneServer struct{}

func (oneServer) Count() int { return 1 }

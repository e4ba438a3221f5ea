package talos

import (
	"context"
	"crypto"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/go-logr/logr"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"moorage.dev/moorage/internal/tcp"
)

// TrustPort is where Talos looks for the certificate service. It cannot be configured.
const TrustPort = 50001

const (
	// certificateLifetime is trustd's; a worker renews after half of it.
	certificateLifetime = 24 * time.Hour
	maxRequestBytes     = 16 << 10
	// callTimeout is what a worker allows for one attempt.
	callTimeout = 10 * time.Second
)

// TrustDomain is what the certificate service needs of one cluster.
type TrustDomain struct {
	// CACert and CAKey are the cluster's Talos CA, in PEM.
	CACert, CAKey []byte
	// Token is the workers' machine token.
	Token string
	// Names are the host names and addresses by which workers reach the service.
	Names []string
	// Issued, if set, is told the host name that a worker has been given a certificate for.
	Issued func(ctx context.Context, name string)
}

// ServeTrust runs Talos's certificate service (trustd) for any number of
// clusters, until ctx ends. It closes the listener and logs to ctx's logger.
//
// A worker dials both the endpoint's host name and its addresses. find gets the
// name, empty in the second case, and the worker's address, and returns that
// worker's cluster or an error. It is called concurrently, for each handshake
// and request, before the caller is authenticated: it should only read memory.
func ServeTrust(ctx context.Context, listener net.Listener, find func(serverName string, caller netip.Addr) (*TrustDomain, error)) error {
	service := &trustService{find: find, log: logr.FromContextOrDiscard(ctx)}
	server := grpc.NewServer(
		grpc.Creds(credentials.NewTLS(&tls.Config{
			MinVersion:             tls.VersionTLS13,
			GetCertificate:         service.serverCertificate,
			SessionTicketsDisabled: true,
		})),
		grpc.ForceServerCodec(rawCodec{}),
		grpc.MaxRecvMsgSize(maxRequestBytes),
		grpc.MaxHeaderListSize(maxRequestBytes),
		grpc.MaxConcurrentStreams(4),
		grpc.ConnectionTimeout(callTimeout),
		grpc.KeepaliveParams(keepalive.ServerParameters{MaxConnectionAge: 3 * callTimeout, MaxConnectionAgeGrace: callTimeout}),
		grpc.WaitForHandlers(true),
	)
	server.RegisterService(securityService(service.certificate), nil)
	defer server.Stop()
	defer context.AfterFunc(ctx, server.Stop)()

	if err := server.Serve(tcp.LimitCallers(listener)); ctx.Err() == nil {
		return fmt.Errorf("serving Talos certificates on %s: %w", listener.Addr(), err)
	}
	return nil
}

type trustService struct {
	find func(serverName string, caller netip.Addr) (*TrustDomain, error)
	log  logr.Logger
}

func (s *trustService) domain(serverName string, caller net.Addr) (*TrustDomain, error) {
	domain, err := s.find(serverName, tcp.AddressOf(caller))
	if err == nil && domain == nil {
		err = errors.New("no such cluster")
	}
	if err != nil {
		s.log.V(1).Info("Found no cluster for a Talos certificate request", "serverName", serverName, "caller", caller, "cause", err)
	}
	return domain, err
}

// serverCertificate signs a fresh certificate for each handshake. That is cheap
// with Ed25519, and leaves nothing to store, renew or invalidate.
func (s *trustService) serverCertificate(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	domain, err := s.domain(hello.ServerName, hello.Conn.RemoteAddr())
	if err != nil {
		return nil, err
	}
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	var names []string
	var addresses []net.IP
	for _, name := range domain.Names {
		if ip := net.ParseIP(name); ip != nil {
			addresses = append(addresses, ip)
		} else {
			names = append(names, name)
		}
	}
	der, err := domain.signServer(public, "trustd", names, addresses)
	if err != nil {
		s.log.Error(err, "Cannot sign the Talos certificate service's own certificate", "names", domain.Names)
		return nil, err
	}
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: private}, nil
}

func (s *trustService) certificate(ctx context.Context, csrPEM []byte) (caPEM, certPEM []byte, err error) {
	domain, err := s.authenticate(ctx)
	if err != nil {
		return nil, nil, err
	}
	csr, err := parseCSR(csrPEM)
	if err != nil {
		return nil, nil, status.Errorf(codes.InvalidArgument, "failed to parse CSR: %v", err)
	}
	der, err := domain.signServer(csr.PublicKey, csr.Subject.CommonName, csr.DNSNames, csr.IPAddresses)
	if err != nil {
		return nil, nil, status.Errorf(codes.Internal, "failed to sign CSR: %v", err)
	}
	s.log.V(1).Info("Signed a Talos certificate", "name", csr.Subject.CommonName)
	if domain.Issued != nil {
		domain.Issued(ctx, csr.Subject.CommonName)
	}
	return domain.CACert, encodeCertificate(der), nil
}

func (s *trustService) authenticate(ctx context.Context) (*TrustDomain, error) {
	refused := status.Error(codes.Unauthenticated, "invalid token")
	caller, ok := peer.FromContext(ctx)
	if !ok {
		return nil, refused
	}
	connection, _ := caller.AuthInfo.(credentials.TLSInfo)
	domain, err := s.domain(connection.State.ServerName, caller.Addr)
	tokens := metadata.ValueFromIncomingContext(ctx, "token")
	if err != nil || domain.Token == "" || len(tokens) == 0 {
		return nil, refused
	}
	got, want := sha256.Sum256([]byte(tokens[0])), sha256.Sum256([]byte(domain.Token))
	if subtle.ConstantTimeCompare(got[:], want[:]) != 1 {
		s.log.V(1).Info("Refused a Talos certificate request with a wrong token", "names", domain.Names, "caller", caller.Addr)
		return nil, refused
	}
	return domain, nil
}

func parseCSR(csrPEM []byte) (*x509.CertificateRequest, error) {
	block, _ := pem.Decode(csrPEM)
	if block == nil {
		return nil, errors.New("not PEM")
	}
	csr, err := x509.ParseCertificateRequest(block.Bytes)
	if err != nil {
		return nil, err
	}
	return csr, csr.CheckSignature()
}

// signServer is the only way a certificate is made, and it takes nothing but
// names. Talos reads a client's roles from the subject's organisation, so with
// none, and no client usage, a worker's token never buys access to a Talos API.
func (d *TrustDomain) signServer(key crypto.PublicKey, commonName string, names []string, addresses []net.IP) ([]byte, error) {
	ca, err := tls.X509KeyPair(d.CACert, d.CAKey)
	if err != nil {
		return nil, fmt.Errorf("reading the Talos CA: %w", err)
	}
	now := time.Now()
	return x509.CreateCertificate(rand.Reader, &x509.Certificate{
		Subject:               pkix.Name{CommonName: commonName},
		DNSNames:              names,
		IPAddresses:           addresses,
		NotBefore:             now.Add(-clockSkew),
		NotAfter:              now.Add(certificateLifetime),
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		BasicConstraintsValid: true,
	}, ca.Leaf, key, ca.PrivateKey)
}

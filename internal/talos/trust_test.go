package talos_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/anypb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"moorage.dev/moorage/internal/talos"
	"moorage.dev/moorage/internal/testkit"
)

func newDomain(t *testing.T, names ...string) *talos.TrustDomain {
	t.Helper()
	cert, key, err := talos.NewAuthority(time.Now())
	require.NoError(t, err)
	return &talos.TrustDomain{CACert: cert, CAKey: key, Token: talos.NewToken(), Names: names}
}

// serve runs the service for domains keyed by server name or, failing one, by caller.
func serve(t *testing.T, domains map[string]*talos.TrustDomain) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	done := make(chan error)
	go func() {
		done <- talos.ServeTrust(t.Context(), listener, func(name string, caller netip.Addr) (*talos.TrustDomain, error) {
			if name == "" {
				name = caller.String()
			}
			return domains[name], nil
		})
	}()
	t.Cleanup(func() { assert.NoError(t, <-done) })
	return listener.Addr().String()
}

func roots(d *talos.TrustDomain) *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(d.CACert)
	return pool
}

// request calls the service as a worker does. Two well-known messages have the
// layout of Talos's, so the real protobuf library does the encoding.
func request(t *testing.T, address, name string, d *talos.TrustDomain, token string, csr []byte) (*x509.Certificate, error) {
	t.Helper()
	conn, err := grpc.NewClient("passthrough:///"+address, grpc.WithNoProxy(),
		grpc.WithTransportCredentials(credentials.NewTLS(&tls.Config{RootCAs: roots(d), ServerName: name})))
	require.NoError(t, err)
	defer func() { require.NoError(t, conn.Close()) }()

	var response anypb.Any
	ctx := metadata.AppendToOutgoingContext(t.Context(), "token", token)
	if err := conn.Invoke(ctx, "/securityapi.SecurityService/Certificate", wrapperspb.Bytes(csr), &response); err != nil {
		return nil, err
	}
	assert.Equal(t, string(d.CACert), response.TypeUrl)
	block, _ := pem.Decode(response.Value)
	require.NotNil(t, block)
	return x509.ParseCertificate(block.Bytes)
}

func newCSR(t *testing.T, extensions ...pkix.Extension) []byte {
	t.Helper()
	_, key, err := ed25519.GenerateKey(rand.Reader)
	require.NoError(t, err)
	der, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{
		Subject: pkix.Name{CommonName: "worker"}, DNSNames: []string{"worker"}, IPAddresses: []net.IP{{192, 0, 2, 7}}, ExtraExtensions: extensions,
	}, key)
	require.NoError(t, err)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: der})
}

func TestOneListenerServesEachClusterItsOwn(t *testing.T) {
	a, b := newDomain(t, "a.example"), newDomain(t, "b.example", "127.0.0.1")
	issued := make(chan string, 4)
	a.Issued = func(_ context.Context, name string) { issued <- name }
	address := serve(t, map[string]*talos.TrustDomain{"a.example": a, "b.example": b, "127.0.0.1": b})

	for name, d := range map[string]*talos.TrustDomain{"a.example": a, "b.example": b, "127.0.0.1": b} {
		cert, err := request(t, address, name, d, d.Token, newCSR(t))
		require.NoError(t, err, name)
		_, err = cert.Verify(x509.VerifyOptions{Roots: roots(d), DNSName: "worker"})
		require.NoError(t, err)
		assert.NoError(t, cert.VerifyHostname("192.0.2.7"))
	}
	_, err := request(t, address, "a.example", a, b.Token, newCSR(t))
	assert.Equal(t, codes.Unauthenticated, status.Code(err), "another cluster's token")
	_, err = request(t, address, "c.example", a, a.Token, newCSR(t))
	assert.Equal(t, codes.Unavailable, status.Code(err), "an unknown cluster")
	require.Len(t, issued, 1)
	assert.Equal(t, "worker", <-issued)
}

func TestBadRequestsAreRefused(t *testing.T) {
	d, tokenless := newDomain(t, "a.example"), newDomain(t, "b.example")
	tokenless.Token = ""
	address := serve(t, map[string]*talos.TrustDomain{"a.example": d, "b.example": tokenless})

	forged, _ := pem.Decode(newCSR(t))
	forged.Bytes[len(forged.Bytes)-1] ^= 1
	for name, c := range map[string]struct {
		csr  []byte
		want codes.Code
	}{
		"not PEM":       {[]byte("hello"), codes.InvalidArgument},
		"bad signature": {pem.EncodeToMemory(forged), codes.InvalidArgument},
		"too large":     {make([]byte, 17<<10), codes.ResourceExhausted},
	} {
		_, err := request(t, address, "a.example", d, d.Token, c.csr)
		assert.Equal(t, c.want, status.Code(err), name)
	}
	_, err := request(t, address, "b.example", tokenless, "", newCSR(t))
	assert.Equal(t, codes.Unauthenticated, status.Code(err), "an empty token matches nothing")
}

func TestAWorkerCannotBecomeAnAuthority(t *testing.T) {
	d := newDomain(t, "a.example")
	isCA := pkix.Extension{Id: asn1.ObjectIdentifier{2, 5, 29, 19}, Value: []byte{0x30, 3, 1, 1, 0xff}}
	cert, err := request(t, serve(t, map[string]*talos.TrustDomain{"a.example": d}), "a.example", d, d.Token, newCSR(t, isCA))
	require.NoError(t, err)
	assert.False(t, cert.IsCA)
}

func TestOnlyTheCAKeyMakesAnAdministrator(t *testing.T) {
	d, dir := newDomain(t, "a.example"), t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "ca.crt"), d.CACert, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "ca.key"), d.CAKey, 0o600))
	for _, args := range [][]string{
		{"gen", "key", "--name", "admin"},
		{"gen", "csr", "--key", "admin.key", "--ip", "127.0.0.1", "--roles", "os:admin"},
		{"gen", "crt", "--ca", "ca", "--csr", "admin.csr", "--name", "admin"},
	} {
		out, err := talosctl(t, dir, args...)
		require.NoError(t, err, out)
	}
	asClient := x509.VerifyOptions{Roots: roots(d), KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}

	admin, err := tls.LoadX509KeyPair(filepath.Join(dir, "admin.crt"), filepath.Join(dir, "admin.key"))
	require.NoError(t, err)
	assert.Equal(t, []string{"os:admin"}, admin.Leaf.Subject.Organization)
	_, err = admin.Leaf.Verify(asClient)
	require.NoError(t, err)

	csr, err := os.ReadFile(filepath.Join(dir, "admin.csr"))
	require.NoError(t, err)
	cert, err := request(t, serve(t, map[string]*talos.TrustDomain{"a.example": d}), "a.example", d, d.Token, csr)
	require.NoError(t, err)
	assert.Empty(t, cert.Subject.Organization)
	_, err = cert.Verify(asClient)
	assert.ErrorContains(t, err, "incompatible key usage")
}

func TestOneCallerCannotHoldEveryConnection(t *testing.T) {
	d := newDomain(t, "a.example")
	address := serve(t, map[string]*talos.TrustDomain{"a.example": d})
	handshake := func() (net.Conn, error) {
		dialer := tls.Dialer{Config: &tls.Config{RootCAs: roots(d), ServerName: "a.example", NextProtos: []string{"h2"}}}
		return dialer.DialContext(t.Context(), "tcp", address)
	}
	var held []io.Closer
	var err error
	for err == nil && len(held) < 1000 {
		var conn net.Conn
		if conn, err = handshake(); err == nil {
			held = append(held, conn)
		}
	}
	require.Error(t, err)
	require.GreaterOrEqual(t, len(held), 64)
	for _, conn := range held {
		_ = conn.Close()
	}
	testkit.Eventually(t, func() error {
		_, err := request(t, address, "a.example", d, d.Token, newCSR(t))
		return err
	})
}

func TestServeTrustReportsABrokenListener(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	require.NoError(t, err)
	require.NoError(t, listener.Close())
	err = talos.ServeTrust(context.Background(), listener, func(string, netip.Addr) (*talos.TrustDomain, error) { return nil, errors.New("unused") })
	assert.ErrorIs(t, err, net.ErrClosed)
}

package talosguest

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"
)

// securityAPI describes the messages of Talos's certificate service.
var securityAPI = sync.OnceValues(func() (protoreflect.FileDescriptor, error) {
	var file descriptorpb.FileDescriptorProto
	if err := prototext.Unmarshal([]byte(`name: "security.proto" package: "securityapi" syntax: "proto3"
		message_type { name: "CertificateRequest"
			field { name: "csr" number: 1 type: TYPE_BYTES } }
		message_type { name: "CertificateResponse"
			field { name: "ca" number: 1 type: TYPE_BYTES }
			field { name: "crt" number: 2 type: TYPE_BYTES } }`), &file); err != nil {
		return nil, err
	}
	return protodesc.NewFile(&file, nil)
})

// getTalosCertificate asks the endpoint by name and by address, as Talos does; one answer is enough.
func (g *guest) getTalosCertificate(ctx context.Context) error {
	host := g.config.Cluster.ControlPlane.Endpoint.Hostname()
	address, err := g.resolve(host)
	if err != nil {
		return err
	}
	byName := g.askTrustd(ctx, host)
	if byName != nil && address.String() != host && g.askTrustd(ctx, address.String()) == nil {
		return nil
	}
	return byName
}

func (g *guest) askTrustd(ctx context.Context, host string) error {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return err
	}
	template := &x509.CertificateRequest{Subject: pkix.Name{CommonName: g.network.hostname}, DNSNames: []string{g.network.hostname}}
	for _, address := range g.network.addresses {
		template.IPAddresses = append(template.IPAddresses, address.AsSlice())
	}
	csr, err := encodeCSR(template, private)
	if err != nil {
		return err
	}
	caPEM, certPEM, err := g.callTrustd(ctx, host, csr)
	if err != nil {
		return err
	}
	// Talos serves its API with the answer, so it has to be good for that.
	block, _ := pem.Decode(certPEM)
	if block == nil || !x509.NewCertPool().AppendCertsFromPEM(caPEM) {
		return errors.New("the answer lacks a certificate or its CA")
	}
	cert, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return err
	}
	if !public.Equal(cert.PublicKey) {
		return errors.New("the certificate is for another key")
	}
	_, err = cert.Verify(x509.VerifyOptions{Roots: g.config.Machine.CA.Crt.pool, DNSName: g.network.hostname})
	return err
}

func (g *guest) callTrustd(ctx context.Context, host string, csr []byte) (ca, crt []byte, err error) {
	api, err := securityAPI()
	if err != nil {
		return nil, nil, err
	}
	conn, err := grpc.NewClient("passthrough:///"+net.JoinHostPort(host, "50001"), grpc.WithContextDialer(g.dial),
		grpc.WithTransportCredentials(credentials.NewTLS(&tls.Config{RootCAs: g.config.Machine.CA.Crt.pool, ServerName: host})))
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = conn.Close() }()

	request := dynamicpb.NewMessage(api.Messages().ByName("CertificateRequest"))
	request.Set(request.Descriptor().Fields().ByName("csr"), protoreflect.ValueOfBytes(csr))
	response := dynamicpb.NewMessage(api.Messages().ByName("CertificateResponse"))

	ctx, cancel := context.WithTimeout(metadata.AppendToOutgoingContext(ctx, "token", g.config.Machine.Token), 10*time.Second)
	defer cancel()
	if err := conn.Invoke(ctx, "/securityapi.SecurityService/Certificate", request, response); err != nil {
		return nil, nil, fmt.Errorf("calling %s: %w", host, err)
	}
	fields := response.Descriptor().Fields()
	return response.Get(fields.ByName("ca")).Bytes(), response.Get(fields.ByName("crt")).Bytes(), nil
}

func (g *guest) awaitTalosCertificate(ctx context.Context) bool {
	if !g.retry(ctx, "getting the Talos certificate", func() error { return g.getTalosCertificate(ctx) }) {
		return false
	}
	g.printf("got the Talos certificate")
	return true
}

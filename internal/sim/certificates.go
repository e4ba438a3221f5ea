package sim

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"strings"
	"time"
)

type certificates struct {
	caPEM       []byte
	leaf        tls.Certificate
	fingerprint string
}

// newCertificates makes a CA and a server certificate, as a fresh install has.
func newCertificates(address net.IP) (certificates, error) {
	ca, err := issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "Moorage simulator CA"},
		IsCA:    true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}, nil)
	if err != nil {
		return certificates{}, err
	}
	leaf, err := issue(&x509.Certificate{
		Subject:  pkix.Name{CommonName: "Moorage simulator"},
		DNSNames: []string{"localhost"}, IPAddresses: []net.IP{address, net.IPv4(127, 0, 0, 1), net.IPv6loopback},
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, &ca)
	if err != nil {
		return certificates{}, err
	}
	return certificates{
		caPEM:       pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.Leaf.Raw}),
		leaf:        leaf,
		fingerprint: strings.ReplaceAll(fmt.Sprintf("% X", sha256.Sum256(leaf.Leaf.Raw)), " ", ":"),
	}, nil
}

// issue signs a certificate for a new key, with that key itself if there is no CA.
func issue(template *x509.Certificate, ca *tls.Certificate) (tls.Certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return tls.Certificate{}, err
	}
	if ca == nil {
		ca = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(2, 0, 0)
	der, err := x509.CreateCertificate(rand.Reader, template, ca.Leaf, key.Public(), ca.PrivateKey)
	if err != nil {
		return tls.Certificate{}, err
	}
	parsed, err := x509.ParseCertificate(der)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: parsed}, err
}

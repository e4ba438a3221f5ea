// Package pki makes the certificate authorities, certificates, keys, tokens and kubeconfigs of a Kubernetes control plane.
package pki

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"
)

const (
	caLifetime   = 10 * 365 * 24 * time.Hour
	leafLifetime = 365 * 24 * time.Hour
	// clockSkew backdates authorities for peers whose clocks run behind.
	clockSkew = time.Hour
)

// KeyPair is a certificate and its private key, both in PEM.
type KeyPair struct {
	Cert, Key []byte
}

// SplitPEM returns the pair in a file that holds a certificate and then its key.
func SplitPEM(text []byte) KeyPair {
	_, key := pem.Decode(text)
	return KeyPair{Cert: text[:len(text)-len(key)], Key: key}
}

// CA is a certificate authority.
type CA struct {
	KeyPair
	cert   *x509.Certificate
	signer crypto.Signer
}

// Leaf describes a certificate: a server's if it has Names, else a client's.
type Leaf struct {
	// CommonName and Groups are, to Kubernetes, the user and its groups.
	CommonName string
	Groups     []string
	// Names are DNS names and IP addresses.
	Names []string
}

// NewKey returns a new P-256 private key in PEM, such as signs service-account tokens.
func NewKey() ([]byte, error) {
	_, keyPEM, err := newKey()
	return keyPEM, err
}

// PublicKey returns the public half of a key from NewKey, in PEM.
func PublicKey(keyPEM []byte) ([]byte, error) {
	block, _ := pem.Decode(keyPEM)
	if block == nil {
		return nil, errors.New("reading key: not PEM")
	}
	key, err := x509.ParseECPrivateKey(block.Bytes)
	if err != nil {
		return nil, fmt.Errorf("reading key: %w", err)
	}
	der, err := x509.MarshalPKIXPublicKey(key.Public())
	return pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}), err
}

// NewCA returns a new authority that is valid for ten years.
func NewCA(commonName string, now time.Time) (*CA, error) {
	key, keyPEM, err := newKey()
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: commonName},
		NotBefore:             now.Add(-clockSkew),
		NotAfter:              now.Add(caLifetime),
		KeyUsage:              x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	certPEM, err := sign(template, template, key.Public(), key)
	if err != nil {
		return nil, err
	}
	return ParseCA(KeyPair{Cert: certPEM, Key: keyPEM})
}

// ParseCA reads an authority back, checking that the key belongs to the certificate.
func ParseCA(pair KeyPair) (*CA, error) {
	parsed, err := tls.X509KeyPair(pair.Cert, pair.Key)
	if err != nil {
		return nil, fmt.Errorf("reading certificate authority: %w", err)
	}
	signer, ok := parsed.PrivateKey.(crypto.Signer)
	if !ok || !parsed.Leaf.IsCA {
		return nil, errors.New("reading certificate authority: the certificate may not sign others")
	}
	return &CA{KeyPair: pair, cert: parsed.Leaf, signer: signer}, nil
}

// Issue returns a new key and a certificate for it that expires in a year.
func (ca *CA) Issue(leaf Leaf, now time.Time) (KeyPair, error) {
	if now.After(ca.cert.NotAfter) {
		return KeyPair{}, fmt.Errorf("certificate authority %q expired on %s",
			ca.cert.Subject.CommonName, ca.cert.NotAfter.Format(time.DateOnly))
	}
	key, keyPEM, err := newKey()
	if err != nil {
		return KeyPair{}, err
	}
	template := leaf.template()
	// Valid from the authority's start, so that a renewal is accepted however far behind a peer's clock has fallen.
	template.NotBefore, template.NotAfter = ca.cert.NotBefore, now.Add(leafLifetime)
	certPEM, err := sign(template, ca.cert, key.Public(), ca.signer)
	return KeyPair{Cert: certPEM, Key: keyPEM}, err
}

// Current reports whether pair can stay in use: it is intact, from this authority, says what leaf says, and has
// more than four months left.
func (ca *CA) Current(pair KeyPair, leaf Leaf, now time.Time) bool {
	parsed, err := tls.X509KeyPair(pair.Cert, pair.Key)
	if err != nil {
		return false
	}
	have, want := parsed.Leaf, leaf.template()
	renewAt := have.NotAfter.Add(-leafLifetime / 3)
	return have.CheckSignatureFrom(ca.cert) == nil &&
		!now.Before(have.NotBefore) && now.Before(renewAt) &&
		have.Subject.CommonName == want.Subject.CommonName &&
		slices.Equal(slices.Sorted(slices.Values(have.Subject.Organization)), slices.Sorted(slices.Values(leaf.Groups))) &&
		slices.Equal(have.DNSNames, want.DNSNames) &&
		slices.EqualFunc(have.IPAddresses, want.IPAddresses, net.IP.Equal)
}

// Renew returns pair while it is Current, and else a new one.
func (ca *CA) Renew(pair KeyPair, leaf Leaf, now time.Time) (KeyPair, error) {
	if ca.Current(pair, leaf, now) {
		return pair, nil
	}
	return ca.Issue(leaf, now)
}

// Serve renews pair in place, and returns it for a TLS server.
func (ca *CA) Serve(pair *KeyPair, leaf Leaf, now time.Time) (_ *tls.Certificate, err error) {
	if *pair, err = ca.Renew(*pair, leaf, now); err != nil {
		return nil, err
	}
	certificate, err := tls.X509KeyPair(pair.Cert, pair.Key)
	return &certificate, err
}

// SameKey reports whether certPEM is a certificate for this authority's key.
func (ca *CA) SameKey(certPEM []byte) bool {
	_, err := tls.X509KeyPair(certPEM, ca.Key)
	return err == nil
}

func (l Leaf) template() *x509.Certificate {
	cert := &x509.Certificate{
		Subject:               pkix.Name{CommonName: l.CommonName, Organization: l.Groups},
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
		BasicConstraintsValid: true,
	}
	if len(l.Names) > 0 {
		cert.ExtKeyUsage = []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(l.Names))) {
		if ip := net.ParseIP(name); ip != nil {
			cert.IPAddresses = append(cert.IPAddresses, ip)
		} else {
			cert.DNSNames = append(cert.DNSNames, name)
		}
	}
	return cert
}

// newKey encodes as SEC 1 because kube-apiserver reads no EC service-account key in PKCS #8.
func newKey() (*ecdsa.PrivateKey, []byte, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, fmt.Errorf("generating key: %w", err)
	}
	der, err := x509.MarshalECPrivateKey(key)
	if err != nil {
		return nil, nil, fmt.Errorf("encoding key: %w", err)
	}
	return key, pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: der}), nil
}

func sign(template, parent *x509.Certificate, public crypto.PublicKey, signer crypto.Signer) ([]byte, error) {
	der, err := x509.CreateCertificate(rand.Reader, template, parent, public, signer)
	if err != nil {
		return nil, fmt.Errorf("signing certificate for %q: %w", template.Subject.CommonName, err)
	}
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), nil
}

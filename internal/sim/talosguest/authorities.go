package talosguest

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// issuer is an authority whose key the guest has.
type issuer struct {
	cert            *x509.Certificate
	key             crypto.Signer
	certPEM, keyPEM []byte
}

// secrets are a control-plane node's.
type secrets struct {
	talos, kubernetes, aggregator, etcd *issuer
	serviceAccountKey                   []byte
}

func (c *machineConfig) secrets() (s secrets, err error) {
	var errs []error
	open := func(field string, a authority) *issuer {
		opened, err := a.open()
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", field, err))
		}
		return opened
	}
	s.talos, s.kubernetes = open("machine.ca", c.Machine.CA), open("cluster.ca", c.Cluster.CA)
	s.aggregator, s.etcd = open("cluster.aggregatorCA", c.Cluster.AggregatorCA), open("cluster.etcd.ca", c.Cluster.Etcd.CA)
	if _, s.serviceAccountKey, err = parseKey(c.Cluster.ServiceAccount.Key); err != nil {
		errs = append(errs, fmt.Errorf("cluster.serviceAccount: %w", err))
	}
	return s, errors.Join(errs...)
}

func (a authority) open() (*issuer, error) {
	block, _ := pem.Decode([]byte(a.Crt.pem))
	if block == nil {
		return nil, errors.New("a control plane needs its crt")
	}
	cert, err := x509.ParseCertificate(block.Bytes)
	if err != nil {
		return nil, err
	}
	key, keyPEM, err := parseKey(a.Key)
	if err != nil {
		return nil, err
	}
	if public, ok := key.Public().(interface{ Equal(crypto.PublicKey) bool }); !ok || !public.Equal(cert.PublicKey) {
		return nil, errors.New("the key is not the certificate's")
	}
	return &issuer{cert: cert, key: key, certPEM: []byte(a.Crt.pem), keyPEM: keyPEM}, nil
}

func parseKey(encoded string) (signer crypto.Signer, keyPEM []byte, err error) {
	keyPEM, _ = base64.StdEncoding.DecodeString(encoded) // What is not base64 is no PEM either.
	block, _ := pem.Decode(keyPEM)
	if block == nil {
		return nil, nil, errors.New("a control plane needs its key, as PEM in base64")
	}
	var key any
	switch block.Type {
	case "RSA PRIVATE KEY":
		key, err = x509.ParsePKCS1PrivateKey(block.Bytes)
	case "EC PRIVATE KEY":
		key, err = x509.ParseECPrivateKey(block.Bytes)
	default: // Talos's ED25519 PRIVATE KEY is PKCS #8 too.
		key, err = x509.ParsePKCS8PrivateKey(block.Bytes)
	}
	signer, ok := key.(crypto.Signer)
	if err != nil || !ok {
		return nil, nil, errors.New("the key cannot be read")
	}
	return signer, keyPEM, nil
}

func (i *issuer) pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(i.cert)
	return pool
}

// issue makes a server's certificate if there are names, and otherwise a client's.
func (i *issuer) issue(subject pkix.Name, names ...string) (certPEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.Certificate{
		Subject: subject, NotBefore: time.Now().Add(-10 * time.Second), NotAfter: time.Now().AddDate(1, 0, 0),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}
	if len(names) > 0 {
		template.ExtKeyUsage[0] = x509.ExtKeyUsageServerAuth
	}
	template.IPAddresses, template.DNSNames = splitNames(names)
	certDER, certErr := x509.CreateCertificate(rand.Reader, template, i.cert, key.Public(), i.key)
	keyDER, keyErr := x509.MarshalECPrivateKey(key)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}), pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: keyDER}),
		errors.Join(certErr, keyErr)
}

var administrator = pkix.Name{CommonName: "admin", Organization: []string{"system:masters"}}

// kubeconfig has the names that Talos gives.
func (i *issuer) kubeconfig(cluster, server string, subject pkix.Name) ([]byte, error) {
	cert, key, err := i.issue(subject)
	if err != nil {
		return nil, err
	}
	user := subject.CommonName + "@" + cluster
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{cluster: {Server: server, CertificateAuthorityData: i.certPEM}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{user: {ClientCertificateData: cert, ClientKeyData: key}},
		Contexts:       map[string]*clientcmdapi.Context{user: {Cluster: cluster, AuthInfo: user, Namespace: "default"}},
		CurrentContext: user,
	})
}

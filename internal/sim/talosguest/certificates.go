package talosguest

import (
	"context"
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
	"strings"
	"time"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// deniedPause is about how long a kubelet waits before asking again.
const deniedPause = 30 * time.Second

var errDenied = errors.New("denied")

// bootstrap makes sure that there is a client certificate on the disk, and reports whether there is.
func (g *guest) bootstrap(ctx context.Context) bool {
	if cert := g.disk.client.Load(); cert != nil && time.Now().Before(cert.Leaf.NotAfter) {
		g.printf("using the kubelet's client certificate from the disk")
		return true
	}
	if g.config.Cluster.Token == "" {
		g.printf("boot stopped: the kubelet has no certificate, and cluster.token is empty")
		return false
	}
	bootstrapper, err := g.connect(g.config.Cluster.Token)
	if err != nil {
		g.printf("boot stopped: %v", err)
		return false
	}
	defer bootstrapper.hangUp()
	return g.renewClient(ctx, bootstrapper)
}

func (g *guest) renewClient(ctx context.Context, as *api) bool {
	cert := g.obtain(ctx, as, "client", nil)
	if cert != nil {
		g.disk.client.Store(cert)
	}
	return cert != nil
}

func (g *guest) rotateClient(ctx context.Context, node *api) {
	for sleep(ctx, untilRenewal(g.disk.client.Load())) && g.renewClient(ctx, node) {
		node.hangUp() // The next connection shows the new certificate.
	}
}

// keepServing holds a serving certificate for the Node's latest addresses.
func (g *guest) keepServing(ctx context.Context, node *api, changes <-chan []string) {
	var names []string
	var renewal <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case names = <-changes:
		case <-renewal:
		}
		cert := g.disk.serving.Load()
		uncovered := func(name string) bool { return cert.Leaf.VerifyHostname(name) != nil }
		if cert == nil || untilRenewal(cert) <= 0 || slices.ContainsFunc(names, uncovered) {
			if cert = g.obtain(ctx, node, "serving", names); cert == nil {
				return
			}
			g.disk.serving.Store(cert)
		}
		renewal = time.After(untilRenewal(cert))
	}
}

func untilRenewal(cert *tls.Certificate) time.Duration {
	return time.Until(cert.Leaf.NotAfter.Add(-cert.Leaf.NotAfter.Sub(cert.Leaf.NotBefore) / 5))
}

// obtain asks for a client certificate, or a serving one for the names, until
// one is issued. It returns nil when ctx ends.
func (g *guest) obtain(ctx context.Context, as *api, kind string, names []string) *tls.Certificate {
	for {
		var cert *tls.Certificate
		var denial error
		key, csr, err := g.newRequest(kind == "serving", names)
		if err != nil {
			g.printf("making the %s certificate request: %v", kind, err)
			return nil
		}
		g.printf("requesting the kubelet's %s certificate as %s", kind, csr.Name)
		if !g.retry(ctx, "requesting the "+kind+" certificate", func() error {
			if cert, err = submit(ctx, as, csr, key); errors.Is(err, errDenied) {
				denial, err = err, nil
			}
			return err
		}) {
			return nil
		}
		if denial == nil {
			g.printf("got the kubelet's %s certificate", kind)
			return cert
		}
		if g.printf("the %s certificate was %v", kind, denial); !sleep(ctx, deniedPause) {
			return nil
		}
	}
}

func (g *guest) newRequest(serving bool, names []string) (*ecdsa.PrivateKey, *certificatesv1.CertificateSigningRequest, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	template := &x509.CertificateRequest{Subject: pkix.Name{CommonName: "system:node:" + g.node.Name, Organization: []string{"system:nodes"}}}
	template.IPAddresses, template.DNSNames = splitNames(names)
	csr := &certificatesv1.CertificateSigningRequest{ObjectMeta: metav1.ObjectMeta{Name: "csr-" + strings.ToLower(rand.Text()[:10])}}
	csr.Spec.SignerName = certificatesv1.KubeAPIServerClientKubeletSignerName
	csr.Spec.Usages = []certificatesv1.KeyUsage{certificatesv1.UsageDigitalSignature, certificatesv1.UsageClientAuth}
	if serving {
		csr.Spec.SignerName, csr.Spec.Usages[1] = certificatesv1.KubeletServingSignerName, certificatesv1.UsageServerAuth
	}
	csr.Spec.Request, err = encodeCSR(template, key)
	return key, csr, err
}

// submit files the request, unless an earlier attempt did, and waits for the verdict.
func submit(ctx context.Context, as *api, request *certificatesv1.CertificateSigningRequest, key crypto.Signer) (*tls.Certificate, error) {
	if _, err := as.csrs.Create(ctx, request, metav1.CreateOptions{}); err != nil && !apierrors.IsAlreadyExists(err) {
		return nil, err
	}
	var issued []byte
	err := follow(ctx, as.csrs, "metadata.name="+request.Name, func(csr *certificatesv1.CertificateSigningRequest, deleted bool) (bool, error) {
		for _, c := range csr.Status.Conditions {
			if c.Type != certificatesv1.CertificateApproved && c.Status == corev1.ConditionTrue {
				return true, fmt.Errorf("%w: %s: %s", errDenied, c.Reason, c.Message)
			}
		}
		if deleted {
			return true, errors.New("the request was deleted")
		}
		issued = csr.Status.Certificate
		return len(issued) > 0, nil
	})
	if err != nil {
		return nil, err
	}
	block, _ := pem.Decode(issued)
	if block == nil {
		return nil, errors.New("the issued certificate is not PEM")
	}
	leaf, err := x509.ParseCertificate(block.Bytes)
	return &tls.Certificate{Certificate: [][]byte{block.Bytes}, PrivateKey: key, Leaf: leaf}, err
}

func encodeCSR(template *x509.CertificateRequest, key crypto.Signer) ([]byte, error) {
	der, err := x509.CreateCertificateRequest(rand.Reader, template, key)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE REQUEST", Bytes: der}), err
}

// splitNames sorts the names that a certificate is for into addresses and DNS names.
func splitNames(names []string) (addresses []net.IP, dnsNames []string) {
	for _, name := range names {
		if ip := net.ParseIP(name); ip != nil {
			addresses = append(addresses, ip)
		} else {
			dnsNames = append(dnsNames, name)
		}
	}
	return addresses, dnsNames
}

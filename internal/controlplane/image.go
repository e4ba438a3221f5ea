package controlplane

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/netip"
	"sync"
	"syscall"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/pki"
	"moorage.dev/moorage/internal/selfimage"
	"moorage.dev/moorage/internal/tcp"
)

const (
	headerTimeout = 10 * time.Second
	// pullTimeout lets a layer of 200 MB through at 1 Mbit/s.
	pullTimeout = 30 * time.Minute
)

// imageService builds Moorage's image when a cluster first needs it, and serves it to the workers of all clusters.
type imageService struct {
	// The certificates are those of the clusters' host names.
	sharedPort[tls.Certificate]

	building sync.Mutex
	image    *selfimage.Image
	handler  http.Handler
}

func newImageService() *imageService {
	service := &imageService{}
	service.name, service.port, service.serve = "registry", v1alpha1.RegistryPort, service.serveRegistry
	return service
}

// serveImage sets status.image, and sees to it that the cluster's workers can pull what it names.
func (r *Reconciler) serveImage(ctx context.Context, s *scope, running *instance) error {
	key, listen := client.ObjectKeyFromObject(s.plane), running.config.ListenAddress
	if s.plane.Spec.Image != "" || r.Image == nil {
		r.images.forget(key)
		s.plane.Status.Image = s.plane.Spec.Image
		return nil
	}
	digest, err := r.images.build(*r.Image)
	if err != nil {
		return condition.Blocked("ImageUnavailable", "%v", err).Polled()
	}
	// It lives only in memory, so a new one at each reconcile is all the renewal that it needs.
	certificate, err := running.config.CA.Serve(&pki.KeyPair{}, pki.Leaf{CommonName: "moorage-registry", Names: []string{s.host()}}, r.Clock.Now())
	if err != nil {
		return err
	}
	s.plane.Status.Image = fmt.Sprintf("%s:%d/%s@%s", s.host(), r.images.port, selfimage.Repository, digest)
	if err = r.images.add(ctx, key, listen, *certificate); errors.Is(err, syscall.EADDRINUSE) {
		return portInUse("RegistryPortInUse", "pull Moorage's image", netip.AddrPortFrom(listen, r.images.port))
	}
	return err
}

// build returns the image's digest. Only a build that failed is repeated.
func (s *imageService) build(options selfimage.Options) (string, error) {
	s.building.Lock()
	defer s.building.Unlock()
	if s.image == nil {
		image, err := selfimage.Build(options)
		if err != nil {
			return "", err
		}
		if s.handler, err = image.Handler(); err != nil {
			return "", errors.Join(err, image.Close())
		}
		s.image = image
	}
	return s.image.Digest, nil
}

func (s *imageService) serveRegistry(ctx context.Context, listener net.Listener, certificates func() []tls.Certificate) error {
	defer func() { _ = listener.Close() }()
	server := &http.Server{
		Handler: s.handler,
		TLSConfig: &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			for _, certificate := range certificates() {
				if certificate.Leaf.VerifyHostname(hello.ServerName) == nil {
					return &certificate, nil
				}
			}
			return nil, errors.New("no cluster has this host name")
		}},
		ReadTimeout: headerTimeout, WriteTimeout: pullTimeout, Protocols: new(http.Protocols),
		ErrorLog: log.New(io.Discard, "", 0), // any guest could fill the log with failed handshakes
	}
	// With one request to a connection, those timeouts bound the connection. Under HTTP/2 a caller could also stall a
	// response without the listener seeing a write wait.
	server.Protocols.SetHTTP1(true)
	server.SetKeepAlivesEnabled(false)
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.ServeTLS(tcp.LimitCallers(listener), "", ""); ctx.Err() == nil {
		return err
	}
	return nil
}

// release closes the listeners and frees the image's space.
func (s *imageService) release() error {
	s.close()
	if s.image == nil {
		return nil
	}
	return s.image.Close()
}

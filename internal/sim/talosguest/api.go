package talosguest

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	certificatesclient "k8s.io/client-go/kubernetes/typed/certificates/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	storageclient "k8s.io/client-go/kubernetes/typed/storage/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
	"k8s.io/client-go/util/connrotation"
)

// api is one identity's connection to the API server. It has no caches and
// only four groups, so that a thousand of them are cheap.
type api struct {
	core     coreclient.CoreV1Interface
	leases   coordinationclient.LeaseInterface
	csrs     certificatesclient.CertificateSigningRequestInterface
	csiNodes storageclient.CSINodeInterface
	hangUp   func()
}

// connect authenticates with the token or, without one, with the client certificate on the disk.
func (g *guest) connect(token string) (*api, error) {
	tlsConfig := &tls.Config{RootCAs: g.config.Cluster.CA.Crt.pool}
	dialer := connrotation.NewDialer(func(ctx context.Context, _, address string) (net.Conn, error) { return g.dial(ctx, address) })
	client := &http.Client{Transport: &http.Transport{
		DialContext: dialer.DialContext, TLSClientConfig: tlsConfig, TLSHandshakeTimeout: 30 * time.Second, MaxConnsPerHost: 1,
		ForceAttemptHTTP2: true, HTTP2: &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
	}}
	if token != "" {
		client.Transport = transport.NewBearerAuthRoundTripper(token, client.Transport)
	} else {
		tlsConfig.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return g.disk.client.Load(), nil }
	}
	config := &rest.Config{
		Host: g.config.Cluster.ControlPlane.Endpoint.String(), QPS: -1, WarningHandler: rest.NoWarnings{},
		UserAgent:     "kubelet/" + g.node.Status.NodeInfo.KubeletVersion + " (simulated)",
		ContentConfig: rest.ContentConfig{ContentType: runtime.ContentTypeProtobuf},
	}
	core, coreErr := coreclient.NewForConfigAndClient(config, client)
	coordination, coordinationErr := coordinationclient.NewForConfigAndClient(config, client)
	certificates, certificatesErr := certificatesclient.NewForConfigAndClient(config, client)
	storage, storageErr := storageclient.NewForConfigAndClient(config, client)
	if err := errors.Join(coreErr, coordinationErr, certificatesErr, storageErr); err != nil {
		return nil, err
	}
	return &api{core: core, leases: coordination.Leases("kube-node-lease"), csrs: certificates.CertificateSigningRequests(), csiNodes: storage.CSINodes(), hangUp: dialer.CloseAll}, nil
}

type watcher interface {
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// follow calls handle for each object that the field selector picks, and again
// when one changes, until handle is done or fails, or the watch ends.
func follow[T runtime.Object](ctx context.Context, resource watcher, selector string, handle func(object T, deleted bool) (done bool, err error)) error {
	w, err := resource.Watch(ctx, metav1.ListOptions{FieldSelector: selector})
	if err != nil {
		return err
	}
	defer w.Stop()
	for event := range w.ResultChan() {
		object, ok := event.Object.(T)
		if !ok {
			return apierrors.FromObject(event.Object)
		}
		if done, err := handle(object, event.Type == watch.Deleted); done || err != nil {
			return err
		}
	}
	return errors.New("the watch ended")
}

// keepFollowing follows the objects that exist until ctx ends.
func keepFollowing[T runtime.Object](ctx context.Context, c *console, doing string, resource watcher, selector string, handle func(T) error) {
	keepWatching(ctx, c, doing, resource, selector, func(object T, deleted bool) error {
		if deleted {
			return nil
		}
		return handle(object)
	})
}

// keepWatching is keepFollowing with deletions too.
func keepWatching[T runtime.Object](ctx context.Context, c *console, doing string, resource watcher, selector string, handle func(object T, deleted bool) error) {
	// A watch that has lasted is not part of the outage that ends it, so the retries start afresh.
	const lasted = 5 * time.Second
	for ctx.Err() == nil {
		c.retry(ctx, doing, func() error {
			start := time.Now()
			err := follow(ctx, resource, selector, func(object T, deleted bool) (bool, error) { return false, handle(object, deleted) })
			if time.Since(start) > lasted {
				err = nil
			}
			return err
		})
	}
}

package scale

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/rest"

	"moorage.dev/moorage/internal/pki"
)

// fronts stand between the manager and every Kubernetes API, and count what passes.
type fronts struct {
	ca      *pki.CA
	client  pki.KeyPair
	tls     *tls.Config
	servers []*http.Server
	buffers buffers

	// work counts the requests other than watches, health probes and leases, and writes those that are no reads.
	work, writes atomic.Int64
	// volumeWatches counts the watches on PersistentVolumes, with which the manager begins to serve a cluster.
	volumeWatches atomic.Int64
}

func newFronts() (*fronts, error) {
	now := time.Now()
	ca, err := pki.NewCA("moorage-bench", now)
	if err != nil {
		return nil, err
	}
	client, clientErr := ca.Issue(pki.Leaf{CommonName: "bench"}, now)
	serving, servingErr := ca.Issue(pki.Leaf{CommonName: "front", Names: []string{loopback.String()}}, now)
	certificate, err := tls.X509KeyPair(serving.Cert, serving.Key)
	if err := errors.Join(clientErr, servingErr, err); err != nil {
		return nil, err
	}
	trusted := x509.NewCertPool()
	trusted.AppendCertsFromPEM(ca.Cert)
	return &fronts{ca: ca, client: client, tls: &tls.Config{
		Certificates: []tls.Certificate{certificate}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: trusted, MinVersion: tls.VersionTLS13,
	}}, nil
}

// proxy passes requests on to an API server.
func (f *fronts) proxy(to *rest.Config) (http.Handler, error) {
	target, err := url.Parse(to.Host)
	if err != nil {
		return nil, err
	}
	transport, err := rest.TransportFor(to)
	return &httputil.ReverseProxy{
		Rewrite:   func(r *httputil.ProxyRequest) { r.SetURL(target) },
		Transport: transport, BufferPool: &f.buffers, ErrorLog: quietLog(),
	}, err
}

// open serves an API on a port of its own, so that a client needs a connection for each, and returns its kubeconfig.
func (f *fronts) open(ctx context.Context, name string, api http.Handler) (kubeconfig []byte, port int, err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(loopback.String(), "0"))
	if err != nil {
		return nil, 0, err
	}
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			f.count(r)
			api.ServeHTTP(w, r)
		}),
		TLSConfig: f.tls.Clone(), ReadHeaderTimeout: time.Minute, ErrorLog: quietLog(),
	}
	f.servers = append(f.servers, server)
	go func() { _ = server.ServeTLS(listener, "", "") }()
	kubeconfig, err = pki.Kubeconfig{Cluster: name, User: "bench", Server: "https://" + listener.Addr().String(), CACert: f.ca.Cert, Client: f.client}.Marshal()
	return kubeconfig, listener.Addr().(*net.TCPAddr).Port, err
}

func (f *fronts) count(r *http.Request) {
	switch path := r.URL.Path; {
	case r.URL.Query().Get("watch") == "true":
		if strings.HasSuffix(path, "/persistentvolumes") {
			f.volumeWatches.Add(1)
		}
	case path == "/", strings.HasPrefix(path, "/apis/coordination.k8s.io/"):
	case r.Method == http.MethodGet:
		f.work.Add(1)
	default:
		f.work.Add(1)
		f.writes.Add(1)
	}
}

func (f *fronts) close() error {
	var errs []error
	for _, server := range f.servers {
		errs = append(errs, server.Close())
	}
	return errors.Join(errs...)
}

// quietLog is for the connections that a client drops.
func quietLog() *log.Logger { return slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug) }

// buffers spares each request a new one.
type buffers struct{ pool sync.Pool }

const bufferBytes = 16 << 10

func (b *buffers) Get() []byte {
	if buffer, ok := b.pool.Get().(*[bufferBytes]byte); ok {
		return buffer[:]
	}
	return make([]byte, bufferBytes)
}

func (b *buffers) Put(buffer []byte) { b.pool.Put((*[bufferBytes]byte)(buffer)) }

package plane

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"moorage.dev/moorage/internal/manifests"
	"moorage.dev/moorage/internal/pki"
)

const loopback = "127.0.0.1"

// webhookServer serves every provider's webhooks on one port, each under its own name. It listens before the API
// server starts, so an early call waits for the providers rather than fails.
type webhookServer struct {
	listener net.Listener
	mux      *http.ServeMux
	server   *http.Server
	ca       *pki.CA
	clock    clock.PassiveClock

	mu   sync.Mutex
	pair pki.KeyPair
}

func listenForWebhooks(ctx context.Context, identity *identity, clock clock.PassiveClock, log logr.Logger) (*webhookServer, error) {
	s := &webhookServer{ca: identity.ca, clock: clock, mux: http.NewServeMux()}
	s.server = &http.Server{
		Handler:           s.mux,
		TLSConfig:         &tls.Config{MinVersion: tls.VersionTLS13, GetCertificate: s.certificate},
		ReadHeaderTimeout: 30 * time.Second,
		ErrorLog:          slog.NewLogLogger(logr.ToSlogHandler(log), slog.LevelInfo),
	}
	for attempt := 1; ; attempt++ {
		var err error
		s.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(loopback, strconv.Itoa(identity.WebhookPort)))
		if err == nil {
			return s, nil
		}
		if !errors.Is(err, syscall.EADDRINUSE) || attempt == portAttempts {
			return nil, fmt.Errorf("serving Cluster API's webhooks: %w", err)
		}
		identity.WebhookPort = randomPort()
	}
}

func (s *webhookServer) certificate(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ca.Serve(&s.pair, pki.Leaf{CommonName: "moorage-webhooks", Names: []string{loopback}}, s.clock.Now())
}

func (s *webhookServer) serve(ctx context.Context) error {
	defer context.AfterFunc(ctx, func() { _ = s.server.Close() })()
	if err := s.server.ServeTLS(s.listener, "", ""); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serving Cluster API's webhooks: %w", err)
	}
	return nil
}

// close frees the port of a server that never came to serve.
func (s *webhookServer) close() error {
	if err := s.listener.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

// mount serves a provider's webhooks. Conversions read CRDs through reader.
func (s *webhookServer) mount(provider manifests.Provider, hooks http.Handler, reader client.Reader) {
	prefix := "/" + string(provider)
	s.mux.Handle(prefix+"/", http.StripPrefix(prefix, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		hooks.ServeHTTP(w, r.WithContext(withCRDReader(r.Context(), reader)))
	})))
}

// route points the conversion of a provider's CRDs at this server, and returns its admission webhooks pointed here too.
func (s *webhookServer) route(provider manifests.Provider, crds []*apiextensionsv1.CustomResourceDefinition) []client.Object {
	url := func(path string) *string {
		return new(fmt.Sprintf("https://%s/%s%s", s.listener.Addr(), provider, path))
	}
	var groups []string
	for _, crd := range crds {
		groups = append(groups, crd.Spec.Group)
		crd.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{
			Strategy: apiextensionsv1.WebhookConverter,
			Webhook: &apiextensionsv1.WebhookConversion{
				ClientConfig:             &apiextensionsv1.WebhookClientConfig{URL: url("/convert"), CABundle: s.ca.Cert},
				ConversionReviewVersions: []string{"v1"},
			},
		}
	}
	notInstalled := func(rules []admissionv1.RuleWithOperations) bool {
		return !slices.Contains(groups, rules[0].APIGroups[0])
	}
	point := func(config *admissionv1.WebhookClientConfig) {
		*config = admissionv1.WebhookClientConfig{URL: url(*config.Service.Path), CABundle: s.ca.Cert}
	}

	mutating, validating := provider.Webhooks()
	mutating.Name = "cluster-api-" + string(provider)
	mutating.Webhooks = slices.DeleteFunc(mutating.Webhooks, func(w admissionv1.MutatingWebhook) bool { return notInstalled(w.Rules) })
	for i := range mutating.Webhooks {
		point(&mutating.Webhooks[i].ClientConfig)
	}
	validating.Name = mutating.Name
	validating.Webhooks = slices.DeleteFunc(validating.Webhooks, func(w admissionv1.ValidatingWebhook) bool { return notInstalled(w.Rules) })
	for i := range validating.Webhooks {
		point(&validating.Webhooks[i].ClientConfig)
	}
	return []client.Object{mutating, validating}
}

// unserved collects a manager's webhooks and opens no port of its own.
type unserved struct{ webhook.Server }

func (unserved) Start(context.Context) error { return nil }

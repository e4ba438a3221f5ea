package broker

import (
	"context"
	"errors"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/record"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/csi"
)

// A session is the broker's work for one cluster, for as long as one connection to it lasts.
type session struct {
	cluster client.ObjectKey
	service *csi.Controller
	// cache is the ClusterCache's. api writes, and reads what must not be stale.
	cache  cache.Cache
	api    client.Client
	events record.EventRecorder
	queue  *queue
	stop   context.CancelFunc

	// plan is what to install, and outcome how that last went. report shows an outcome on the management side.
	plan    atomic.Pointer[plan]
	outcome atomic.Pointer[error]
	report  func(context.Context, error) error
	// watched and applied belong to the installation's task.
	watched map[kind]bool
	applied map[task]application
	// hasSnapshots is set once the cache holds the snapshot kinds. Until then, reading one would block.
	hasSnapshots atomic.Bool
}

func (r *Reconciler) newSession(ctx context.Context, cluster client.ObjectKey, config *rest.Config, mapper meta.RESTMapper, c cache.Cache) (*session, error) {
	config = rest.CopyConfig(config)
	config.QPS, config.RateLimiter = -1, nil // The lanes bound what is in flight.
	config.WarningHandlerWithContext = rest.NoWarnings{}
	transport, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	api, apiErr := client.New(config, client.Options{Scheme: r.Client.Scheme(), Mapper: mapper, HTTPClient: transport, FieldOwner: "moorage-broker"})
	core, coreErr := coreclient.NewForConfigAndClient(config, transport)
	if err := errors.Join(apiErr, coreErr); err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(ctx)
	// A failure that repeats is throttled, but must not use up the allowance of the next, different one.
	events := record.NewBroadcaster(record.WithContext(ctx), record.WithCorrelatorOptions(record.CorrelatorOptions{
		BurstSize: 3, SpamKeyFunc: func(e *corev1.Event) string { return string(e.InvolvedObject.UID) + e.Reason + e.Message },
	}))
	events.StartRecordingToSink(&coreclient.EventSinkImpl{Interface: core.Events("")})
	s := &session{
		cluster: cluster, service: r.Service.For(cluster), cache: c, api: api, stop: stop, watched: map[kind]bool{}, applied: map[task]application{},
		events: events.NewRecorder(r.Client.Scheme(), corev1.EventSource{Component: csi.DriverName}),
		report: func(ctx context.Context, outcome error) error { return r.report(ctx, cluster, outcome) },
	}
	s.queue = newQueue(ctx, r.spare, s.run)
	return s, nil
}

// follow installs a plan, unless that is the one that it follows already.
func (s *session) follow(p *plan) {
	if before := s.plan.Swap(p); !p.equal(before) {
		s.queue.add(installation, ordinary)
	}
}

func (s *session) run(ctx context.Context, t task) error {
	var err error
	switch t.kind {
	case claims:
		err = serve(ctx, s, t, s.serveClaim)
	case volumes:
		err = serve(ctx, s, t, s.serveVolume)
	case attachments:
		err = serve(ctx, s, t, s.serveAttachment)
	case snapshots:
		err = serve(ctx, s, t, s.serveSnapshot)
	case contents:
		err = serve(ctx, s, t, s.serveContent)
	default:
		return s.keepInstalled(ctx)
	}
	if err != nil && ctx.Err() == nil {
		// The tenant has been told, and could fill the operator's log at will.
		ctrl.LoggerFrom(ctx).V(1).Info("Will try again", "kind", t.kind, "object", t.key(), "reason", err.Error())
	}
	return err
}

// serve calls handle with the cached object, if there is one.
func serve[T any, P interface {
	*T
	client.Object
}](ctx context.Context, s *session, t task, handle func(context.Context, P) error) error {
	obj := P(new(T))
	if err := s.cache.Get(ctx, t.key(), obj); err != nil {
		return client.IgnoreNotFound(err)
	}
	err := handle(ctx, obj)
	if apierrors.IsConflict(err) {
		return waitFor(t, "%v", err)
	}
	return err
}

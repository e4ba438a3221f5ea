// Package manager wires Moorage's controllers together.
package manager

import (
	"context"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"moorage.dev/moorage/internal/apps"
	"moorage.dev/moorage/internal/cloud"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/metrics"
	"moorage.dev/moorage/internal/scheme"
	"moorage.dev/moorage/internal/site"
)

const (
	cacheSyncTimeout = 10 * time.Minute
	// shutdownTimeout leaves hosted control planes the time to stop.
	shutdownTimeout = time.Minute
)

// Controller is one that a manager can run.
type Controller interface {
	SetupWithManager(ctrl.Manager) error
}

// Options says what differs between the ways of running Moorage.
type Options struct {
	Log logr.Logger
	// SpoolDir holds images between their download and their upload.
	SpoolDir string
	// ControlPlanes hosts the tenants' control planes. It is nil on Kubernetes.
	ControlPlanes Controller
	// Hosting is for the control planes that are made where ControlPlanes is nil.
	Hosting apps.Hosting
	// MetricsAddress, if set, is where Prometheus metrics are served.
	MetricsAddress string
}

// lateRecorder is part of a manager's context, which is made before the manager can give a recorder.
type lateRecorder struct{ events.EventRecorder }

// New returns a manager with all controllers, not yet started. They log to, and must not outlive, ctx.
func New(ctx context.Context, restConfig *rest.Config, options Options) (ctrl.Manager, error) {
	return newManager(ctx, restConfig, options, ctrl.Options{})
}

// newManager completes settings, which say whether and how replicas take turns.
func newManager(ctx context.Context, restConfig *rest.Config, options Options, settings ctrl.Options) (ctrl.Manager, error) {
	recorder := &lateRecorder{}
	settings.Scheme, settings.Logger = scheme.New(), options.Log
	settings.Cache, settings.NewClient = cacheOptions(), newClient
	settings.BaseContext = func() context.Context { return condition.WithEvents(context.Background(), recorder) }
	settings.Metrics = metricsserver.Options{BindAddress: "0"}
	// Cluster API's controllers may share the process, and some names with ours.
	settings.Controller = config.Controller{SkipNameValidation: new(true), CacheSyncTimeout: cacheSyncTimeout}
	settings.GracefulShutdownTimeout = new(shutdownTimeout)
	mgr, err := ctrl.NewManager(restConfig, settings)
	if err != nil {
		return nil, err
	}
	recorder.EventRecorder = mgr.GetEventRecorder("moorage")
	clusters, err := cloud.NewClusterCache(ctrl.LoggerInto(ctx, options.Log), mgr)
	if err != nil {
		return nil, err
	}
	sites := site.NewRegistry(mgr.GetClient())
	for _, controller := range controllers(mgr, sites, clusters, options) {
		if err := controller.SetupWithManager(mgr); err != nil {
			return nil, fmt.Errorf("setting up %T: %w", controller, err)
		}
	}
	if options.MetricsAddress == "" {
		return mgr, nil
	}
	return mgr, metrics.Serve(ctx, mgr, sites, options.MetricsAddress)
}

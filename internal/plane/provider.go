package plane

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	controlplaneconversion "sigs.k8s.io/cluster-api/controlplane/kubeadm/webhooks/conversion"
	"sigs.k8s.io/cluster-api/core/webhooks/conversion"
	"sigs.k8s.io/cluster-api/feature"
	"sigs.k8s.io/cluster-api/util/apiwarnings"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"moorage.dev/moorage/internal/manifests"
	"moorage.dev/moorage/internal/scheme"
)

const (
	syncPeriod      = 10 * time.Minute
	shutdownTimeout = 10 * time.Second
)

// A provider is one of Cluster API's. Each has a manager of its own, because their caches keep different things.
type provider struct {
	name manifests.Provider
	// kinds registers every served version, which conversion needs.
	kinds         runtime.SchemeBuilder
	cacheOptions  func(scheme *runtime.Scheme, name, namespace string, syncPeriod time.Duration) cache.Options
	clientOptions func() client.Options
	// wokenBy is the kind whose first object starts a provider other than the core one.
	wokenBy schema.GroupVersionKind
	// setup adds its controllers and webhooks.
	setup func(context.Context, ctrl.Manager) error
}

// providers returns the core provider first.
func (p *Plane) providers() []provider {
	if p.options.APIOnly || p.options.WithoutKubeadm {
		return []provider{core}
	}
	return []provider{core, kubeadmBootstrap, kubeadmControlPlane}
}

// managersMade tells managers apart: Cluster API panics on a cache's name that the process has used before.
var managersMade atomic.Int64

// configureClusterAPI sets what Cluster API keeps in globals, alike for every plane of the process.
var configureClusterAPI = sync.OnceValue(func() error {
	conversion.SetAPIVersionGetter(contractAPIVersion)
	controlplaneconversion.SetAPIVersionGetter(contractAPIVersion)
	return feature.MutableGates.SetFromMap(map[string]bool{
		string(feature.ClusterTopology): true,
		// Moorage has no machine pool of this kind, so the webhook should refuse one.
		string(feature.MachinePool): false,
		// It allows each object one reconcile a second, and holds a Machine for 5 s while its VM is made. See clients.go.
		string(feature.ReconcilerRateLimiting): false,
	})
})

func (p *Plane) startProviders(ctx context.Context) error {
	if err := configureClusterAPI(); err != nil {
		return err
	}
	core := core
	if p.options.ReadOnly != nil {
		core = idleCore()
	}
	coreManager, err := p.newManager(core)
	if err != nil {
		return fmt.Errorf("setting up Cluster API's %s provider: %w", core.name, err)
	}
	for _, provider := range p.providers()[1:] {
		if err := p.runOnDemand(ctx, provider, coreManager.GetCache()); err != nil {
			return fmt.Errorf("setting up Cluster API's %s provider: %w", provider.name, err)
		}
	}
	p.tasks.Go(func() error { return p.run(core, coreManager) })
	p.tasks.Go(func() error { return p.webhooks.serve(p.running) })
	select {
	case <-coreManager.Elected(): // its caches are filled and its controllers are starting
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (p *Plane) run(provider provider, mgr ctrl.Manager) error {
	if err := mgr.Start(p.running); err != nil {
		return fmt.Errorf("running Cluster API's %s provider: %w", provider.name, err)
	}
	return nil
}

// runOnDemand serves a provider's webhooks at once. Its caches, controllers and connections to clusters wait for the
// first object that needs them, which most installations never have.
func (p *Plane) runOnDemand(ctx context.Context, provider provider, informers cache.Informers) error {
	mgr, err := p.newManager(provider)
	if err != nil || p.options.ReadOnly != nil {
		return err
	}
	kind := &metav1.PartialObjectMetadata{}
	kind.SetGroupVersionKind(provider.wokenBy)
	informer, err := informers.GetInformer(ctx, kind)
	if err != nil {
		return err
	}
	needed := make(chan struct{})
	wake := sync.OnceFunc(func() { close(needed) })
	if _, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{AddFunc: func(any) { wake() }}); err != nil {
		return err
	}
	p.tasks.Go(func() error {
		select {
		case <-needed:
			return p.run(provider, mgr)
		case <-p.running.Done():
			return nil
		}
	})
	return nil
}

func (p *Plane) newManager(provider provider) (ctrl.Manager, error) {
	kinds := scheme.New()
	if err := provider.kinds.AddToScheme(kinds); err != nil {
		return nil, err
	}
	log := p.options.Log.WithName("cluster-api").WithName(string(provider.name))
	restConfig := p.RESTConfig()
	restConfig.WarningHandler = apiwarnings.DefaultHandler(log)
	hooks := http.NewServeMux()
	mgr, err := ctrl.NewManager(restConfig, ctrl.Options{
		Scheme:                  kinds,
		Logger:                  log,
		Cache:                   provider.cacheOptions(kinds, fmt.Sprint(provider.name, "-", managersMade.Add(1)), "", syncPeriod),
		Client:                  provider.clientOptions(),
		Controller:              config.Controller{SkipNameValidation: new(true), CacheSyncTimeout: startTimeout},
		Metrics:                 metricsserver.Options{BindAddress: "0"},
		WebhookServer:           unserved{webhook.NewServer(webhook.Options{WebhookMux: hooks})},
		GracefulShutdownTimeout: new(shutdownTimeout),
	})
	if err != nil {
		return nil, err
	}
	crds := client.Reader(mgr.GetClient())
	if !provider.wokenBy.Empty() {
		crds = mgr.GetAPIReader() // its cache may not be running
	}
	p.webhooks.mount(provider.name, hooks, crds)
	return mgr, provider.setup(ctrl.LoggerInto(p.running, log), mgr)
}

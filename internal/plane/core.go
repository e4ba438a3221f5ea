package plane

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1alpha1 "sigs.k8s.io/cluster-api/api/ipam/v1alpha1"
	ipamv1beta1 "sigs.k8s.io/cluster-api/api/ipam/v1beta1"
	runtimev1alpha1 "sigs.k8s.io/cluster-api/api/runtime/v1alpha1"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/core/reconcilers/cluster"
	"sigs.k8s.io/cluster-api/core/reconcilers/clusterclass"
	"sigs.k8s.io/cluster-api/core/reconcilers/machine"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinedeployment"
	"sigs.k8s.io/cluster-api/core/reconcilers/machineset"
	topologycluster "sigs.k8s.io/cluster-api/core/reconcilers/topology/cluster"
	topologymachinedeployment "sigs.k8s.io/cluster-api/core/reconcilers/topology/machinedeployment"
	topologymachineset "sigs.k8s.io/cluster-api/core/reconcilers/topology/machineset"
	"sigs.k8s.io/cluster-api/core/setup"
	"sigs.k8s.io/cluster-api/core/webhooks/admission"
	"sigs.k8s.io/cluster-api/util/index"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller"

	"moorage.dev/moorage/internal/cloud"
	"moorage.dev/moorage/internal/manifests"
)

const (
	workers = 10
	// The grace periods are Cluster API's defaults.
	remoteConnectionGracePeriod = 50 * time.Second
	remoteConditionsGracePeriod = 5 * time.Minute
	// A failure is retried sooner than the default allows, which grows to 17 minutes.
	firstRetryDelay, maxRetryDelay = 20 * time.Millisecond, 15 * time.Second
)

var core = provider{
	name: manifests.Core,
	kinds: runtime.NewSchemeBuilder(
		clusterv1beta1.AddToScheme,
		ipamv1alpha1.AddToScheme, ipamv1beta1.AddToScheme,
		runtimev1alpha1.AddToScheme, runtimev1.AddToScheme,
	),
	cacheOptions:  setup.ManagerCacheOptions,
	clientOptions: setup.ManagerClientOptions,
	setup:         setupCore(setupCoreControllers),
}

// idleCore serves the core provider's webhooks, and runs none of its controllers.
func idleCore() provider {
	idle := core
	idle.setup = setupCore(func(context.Context, ctrl.Manager, clustercache.ClusterCache) error { return nil })
	return idle
}

func setupCore(controllers func(context.Context, ctrl.Manager, clustercache.ClusterCache) error) func(context.Context, ctrl.Manager) error {
	return func(ctx context.Context, mgr ctrl.Manager) error {
		if err := index.AddDefaultIndexes(ctx, mgr); err != nil {
			return err
		}
		clusters, err := cloud.NewClusterCache(ctx, mgr)
		if err != nil {
			return err
		}
		return errors.Join(controllers(ctx, mgr, clusters), setupCoreWebhooks(mgr, clusters))
	}
}

func setupCoreControllers(ctx context.Context, mgr ctrl.Manager, clusters clustercache.ClusterCache) error {
	live := mgr.GetAPIReader()
	cached := confirmingClient{Client: mgr.GetClient(), live: live}
	fresh := freshClient{Client: cached, live: live}
	for _, reconciler := range []interface {
		SetupWithManager(context.Context, ctrl.Manager, controller.Options) error
	}{
		&cluster.Reconciler{Client: cached, APIReader: live, ClusterCache: clusters, RemoteConnectionGracePeriod: remoteConnectionGracePeriod},
		&machinedeployment.Reconciler{Client: fresh, APIReader: live},
		&machineset.Reconciler{Client: fresh, APIReader: live, ClusterCache: clusters, PreflightChecks: sets.New(clusterv1.MachineSetPreflightCheckAll)},
		&machine.Reconciler{Client: cached, APIReader: live, ClusterCache: clusters, RemoteConditionsGracePeriod: remoteConditionsGracePeriod},
		newHealthChecker(cached, clusters),
		&clusterclass.Reconciler{Client: cached},
		&topologycluster.Reconciler{Client: fresh, APIReader: live, ClusterCache: clusters},
		&topologymachinedeployment.Reconciler{Client: cached, APIReader: live},
		&topologymachineset.Reconciler{Client: cached, APIReader: live},
	} {
		if err := reconciler.SetupWithManager(ctx, mgr, controllerOptions()); err != nil {
			return err
		}
	}
	return nil
}

func setupCoreWebhooks(mgr ctrl.Manager, clusters clustercache.ClusterCache) error {
	return setupWebhooks(mgr,
		&admission.Cluster{Client: mgr.GetClient(), ClusterCacheReader: clusters},
		&admission.ClusterClass{Client: mgr.GetClient()},
		&admission.ExtensionConfig{},
		&admission.IPAddress{Client: mgr.GetAPIReader()},
		&admission.IPAddressClaim{},
		&admission.Machine{},
		&admission.MachineDeployment{},
		&admission.MachineDrainRule{},
		&admission.MachineHealthCheck{},
		&admission.MachinePool{},
		&admission.MachineSet{},
	)
}

func controllerOptions() controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: workers,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](firstRetryDelay, maxRetryDelay),
	}
}

func setupWebhooks(mgr ctrl.Manager, hooks ...interface{ SetupWebhookWithManager(ctrl.Manager) error }) error {
	for _, hook := range hooks {
		if err := hook.SetupWebhookWithManager(mgr); err != nil {
			return err
		}
	}
	return nil
}

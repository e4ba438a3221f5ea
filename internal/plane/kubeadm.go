package plane

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/runtime"
	bootstrapv1beta1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta1" //nolint:staticcheck // The conversion webhooks need it.
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1beta1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta1" //nolint:staticcheck // The conversion webhooks need it.
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/bootstrap/kubeadm/reconcilers/kubeadmconfig"
	bootstrapsetup "sigs.k8s.io/cluster-api/bootstrap/kubeadm/setup"
	bootstrapadmission "sigs.k8s.io/cluster-api/bootstrap/kubeadm/webhooks/admission"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/controlplane/kubeadm/reconcilers/kubeadmcontrolplane"
	controlplanesetup "sigs.k8s.io/cluster-api/controlplane/kubeadm/setup"
	controlplaneadmission "sigs.k8s.io/cluster-api/controlplane/kubeadm/webhooks/admission"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"moorage.dev/moorage/internal/manifests"
)

// These are the kubeadm providers' defaults.
const (
	etcdDialTimeout, etcdCallTimeout = 10 * time.Second, 15 * time.Second
	controlPlaneReconcileTimeout     = 3 * time.Minute
	workloadQPS, workloadBurst       = 20, 30
)

// reconnectInterval replaces the 30 s that a cluster would wait after its first control-plane machine has come up.
const reconnectInterval = 2 * time.Second

var kubeadmBootstrap = provider{
	name:          manifests.KubeadmBootstrap,
	kinds:         runtime.NewSchemeBuilder(bootstrapv1beta1.AddToScheme, bootstrapv1.AddToScheme),
	wokenBy:       bootstrapv1.GroupVersion.WithKind("KubeadmConfig"),
	cacheOptions:  bootstrapsetup.ManagerCacheOptions,
	clientOptions: bootstrapsetup.ManagerClientOptions,
	setup: func(ctx context.Context, mgr ctrl.Manager) error {
		secrets, err := bootstrapsetup.CreateSecretCachingClient(mgr)
		if err != nil {
			return err
		}
		clusters, err := connectToClusters(ctx, mgr, clustercache.Options{
			SecretClient: mgr.GetAPIReader(),
			Cache:        bootstrapsetup.ClusterCacheCacheOptions(),
			Client:       bootstrapsetup.ClusterCacheClientOptions(string(manifests.KubeadmBootstrap), workloadQPS, workloadBurst),
		})
		if err != nil {
			return err
		}
		reconciler := &kubeadmconfig.Reconciler{
			Client: mgr.GetClient(), SecretCachingClient: secrets, APIReader: mgr.GetAPIReader(), ClusterCache: clusters,
			TokenTTL: kubeadmconfig.DefaultTokenTTL,
		}
		return errors.Join(
			reconciler.SetupWithManager(ctx, mgr, controllerOptions()),
			setupWebhooks(mgr, &bootstrapadmission.KubeadmConfig{}, &bootstrapadmission.KubeadmConfigTemplate{}),
		)
	},
}

var kubeadmControlPlane = provider{
	name:          manifests.KubeadmControlPlane,
	kinds:         runtime.NewSchemeBuilder(controlplanev1beta1.AddToScheme, controlplanev1.AddToScheme, bootstrapv1.AddToScheme),
	wokenBy:       controlplanev1.GroupVersion.WithKind("KubeadmControlPlane"),
	cacheOptions:  controlplanesetup.ManagerCacheOptions,
	clientOptions: controlplanesetup.ManagerClientOptions,
	setup: func(ctx context.Context, mgr ctrl.Manager) error {
		secrets, err := controlplanesetup.CreateSecretCachingClient(mgr)
		if err != nil {
			return err
		}
		clusters, err := connectToClusters(ctx, mgr, clustercache.Options{
			SecretClient:  mgr.GetAPIReader(),
			ClusterFilter: func(c *clusterv1.Cluster) bool { return c.Spec.ControlPlaneRef.Kind == "KubeadmControlPlane" },
			Cache:         controlplanesetup.ClusterCacheCacheOptions(),
			Client:        controlplanesetup.ClusterCacheClientOptions(string(manifests.KubeadmControlPlane), workloadQPS, workloadBurst),
		})
		if err != nil {
			return err
		}
		live := mgr.GetAPIReader()
		reconciler := &kubeadmcontrolplane.Reconciler{
			Client:    freshClient{Client: confirmingClient{Client: mgr.GetClient(), live: live}, live: live},
			APIReader: live, SecretCachingClient: secrets, ClusterCache: clusters,
			EtcdDialTimeout: etcdDialTimeout, EtcdCallTimeout: etcdCallTimeout, EtcdLogger: zap.NewNop(),
			RemoteConditionsGracePeriod: remoteConditionsGracePeriod,
		}
		options := controllerOptions()
		options.ReconciliationTimeout = controlPlaneReconcileTimeout
		return errors.Join(
			reconciler.SetupWithManager(ctx, mgr, options),
			setupWebhooks(mgr, &controlplaneadmission.KubeadmControlPlane{}, &controlplaneadmission.KubeadmControlPlaneTemplate{},
				&controlplaneadmission.ScaleValidator{Client: live}),
		)
	},
}

// connectToClusters gives mgr connections that end with it.
func connectToClusters(ctx context.Context, mgr ctrl.Manager, options clustercache.Options) (clustercache.ClusterCache, error) {
	clusters, err := clustercache.SetupWithManager(ctx, mgr, options, controllerOptions())
	if err != nil {
		return nil, err
	}
	tunable, ok := clusters.(interface {
		SetConnectionCreationRetryInterval(time.Duration)
		Shutdown()
	})
	if !ok {
		return nil, fmt.Errorf("%T can no longer be tuned or shut down", clusters)
	}
	tunable.SetConnectionCreationRetryInterval(reconnectInterval)
	return clusters, mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		<-ctx.Done()
		tunable.Shutdown()
		return nil
	}))
}

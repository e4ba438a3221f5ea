package cloud

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/core/setup"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

const (
	// callTimeout bounds each call to a tenant's API server.
	callTimeout = 10 * time.Second
	// reconnectInterval replaces Cluster API's 30 s, which a control plane that starts a moment too late would cost.
	reconnectInterval    = 2 * time.Second
	callsPerSecond       = 50
	callBurst            = 100
	connectionsAtOneTime = 32
)

// tunableCache has the methods that Cluster API's ClusterCache exports, but leaves out of its interface.
type tunableCache interface {
	SetConnectionCreationRetryInterval(time.Duration)
	Shutdown()
}

// slim drops the bulk that nobody reads. A cached object may therefore be patched, but never written back whole.
func slim(cached any) (any, error) {
	if object, ok := cached.(metav1.Object); ok && object.GetManagedFields() != nil {
		object.SetManagedFields(nil)
	}
	switch object := cached.(type) {
	case *corev1.Node:
		object.Status.Images = nil
	case *metav1.PartialObjectMetadata:
		delete(object.Annotations, corev1.LastAppliedConfigAnnotation) // A CRD's holds its whole schema.
	}
	return cached, nil
}

// NewClusterCache gives mgr a connection to each provisioned Cluster, through its kubeconfig Secret, for as long as
// mgr runs. One serves all of a manager's controllers.
func NewClusterCache(ctx context.Context, mgr ctrl.Manager) (clustercache.ClusterCache, error) {
	options := clustercache.Options{
		SecretClient: mgr.GetAPIReader(),
		Cache:        setup.ClusterCacheCacheOptions(),
		Client:       setup.ClusterCacheClientOptions("moorage", callsPerSecond, callBurst),
	}
	options.Client.Timeout = callTimeout
	options.Cache.DefaultTransform = slim
	options.Cache.Indexes = append(options.Cache.Indexes,
		clustercache.CacheOptionsIndex{Object: &corev1.Node{}, Field: identityIndex, ExtractValue: nodeIdentities})

	cache, err := clustercache.SetupWithManager(ctx, mgr, options, controller.Options{MaxConcurrentReconciles: connectionsAtOneTime})
	if err != nil {
		return nil, err
	}
	tunable, ok := cache.(tunableCache)
	if !ok {
		return nil, fmt.Errorf("%T can no longer be tuned or shut down", cache)
	}
	tunable.SetConnectionCreationRetryInterval(reconnectInterval)
	return cache, mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		<-ctx.Done()
		tunable.Shutdown()
		return nil
	}))
}

package manager

import (
	"context"
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/rest"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
)

// commonKinds are those of which a big cluster has many that are none of Moorage's business.
func commonKinds() []client.Object {
	return []client.Object{
		&corev1.Secret{}, &corev1.ConfigMap{}, &corev1.Service{}, &corev1.ServiceAccount{},
		&appsv1.Deployment{}, &rbacv1.Role{}, &rbacv1.RoleBinding{},
	}
}

// cacheOptions keeps, of the common kinds, only what belongs to a Cluster, and the Secrets of Moorage's own namespace.
// No controller reads managed fields, which are about half of a Machine.
func cacheOptions() cache.Options {
	ofCluster, err := labels.Parse(clusterv1.ClusterNameLabel)
	utilruntime.Must(err)
	options := cache.Options{DefaultTransform: cache.TransformStripManagedFields(), ByObject: map[client.Object]cache.ByObject{}}
	for _, kind := range commonKinds() {
		options.ByObject[kind] = cache.ByObject{Label: ofCluster}
		if _, isSecret := kind.(*corev1.Secret); isSecret {
			options.ByObject[kind] = cache.ByObject{Namespaces: map[string]cache.Config{
				v1alpha1.SystemNamespace: {LabelSelector: labels.Everything()},
				cache.AllNamespaces:      {LabelSelector: ofCluster},
			}}
		}
	}
	return options
}

// partialClient asks the API server for an object that the cache may have left out.
type partialClient struct {
	client.Client
	live client.Reader
}

func newClient(config *rest.Config, options client.Options) (client.Client, error) {
	options.Cache.DisableFor = []client.Object{&corev1.Namespace{}}
	cached, err := client.New(config, options)
	if err != nil {
		return nil, err
	}
	options.Cache = nil
	live, err := client.New(config, options)
	return partialClient{Client: cached, live: live}, err
}

func (c partialClient) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	err := c.Client.Get(ctx, key, object, options...)
	isKind := func(kind client.Object) bool { return reflect.TypeOf(kind) == reflect.TypeOf(object) }
	if apierrors.IsNotFound(err) && slices.ContainsFunc(commonKinds(), isKind) {
		return c.live.Get(ctx, key, object, options...)
	}
	return err
}

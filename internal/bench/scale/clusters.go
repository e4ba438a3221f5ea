package scale

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/scheme"
)

// clusters plays the tenants who ask for clusters, and those clusters' Kamaji and kubelets.
type clusters struct {
	*run
	client client.Client
	cache  cache.Cache
	// api is the shared one.
	api kubernetes.Interface
	// endpoints are by the cluster's name.
	endpoints map[string]endpoint
}

type endpoint struct {
	kubeconfig []byte
	port       int
}

func (r *run) newClusters(ctx context.Context) (*clusters, error) {
	management, clientErr := client.New(r.Management, client.Options{Scheme: scheme.New()})
	cached, cacheErr := cache.New(r.Management, cache.Options{Scheme: scheme.New(), DefaultUnsafeDisableDeepCopy: new(true)})
	api, apiErr := kubernetes.NewForConfig(r.shared)
	shared, proxyErr := r.fronts.proxy(r.shared)
	if err := errors.Join(clientErr, cacheErr, apiErr, proxyErr); err != nil {
		return nil, err
	}
	c := &clusters{run: r, client: management, cache: cached, api: api, endpoints: map[string]endpoint{}}
	for _, cluster := range r.size.clusters() {
		kubeconfig, port, err := r.fronts.open(ctx, cluster.name, view(cluster.name, shared))
		if err != nil {
			return nil, err
		}
		c.endpoints[cluster.name] = endpoint{kubeconfig, port}
	}
	r.background.Go(func() error { return cached.Start(ctx) })
	if !cached.WaitForCacheSync(ctx) {
		return nil, ctx.Err()
	}
	return c, errors.Join(c.playKamaji(ctx), c.playKubelets(ctx))
}

// make asks for all clusters at once, and returns once they and their Nodes are Ready.
func (c *clusters) make(ctx context.Context) error {
	var group errgroup.Group
	group.SetLimit(parallelWrites)
	for _, cluster := range c.size.clusters() {
		group.Go(func() error {
			pool := &appsv1.KubernetesNodes{
				ObjectMeta: metav1.ObjectMeta{Namespace: cluster.tenant, Name: cluster.name + "-md0"},
				Spec:       appsv1.KubernetesNodesSpec{Cluster: cluster.name, MinReplicas: cluster.machines, InstanceType: "u1.medium"},
			}
			pool.Spec.NodeStartupTimeout = "24h" // On a busy computer, a health check would replace the machines that wait.
			return errors.Join(
				c.client.Create(ctx, &appsv1.Kubernetes{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.tenant, Name: cluster.name}}),
				c.client.Create(ctx, pool))
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return c.await(ctx, "machines are in Ready clusters", c.size.Machines, func() (ready int, err error) {
		var all appsv1.KubernetesList
		err = c.cache.List(ctx, &all)
		for i := range all.Items {
			if condition.Of(&all.Items[i]) == nil {
				ready += int(all.Items[i].Status.ReadyReplicas)
			}
		}
		return ready, err
	})
}

package plane

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Cluster API's rate limiting, which the plane turns off, is also what shields its controllers from a stale cache.
// These two clients take over that part.

// freshClient reads past the cache whatever a controller counts before it creates or deletes more. Otherwise a
// MachineSet could make a VM too many.
type freshClient struct {
	client.Client
	live client.Reader
}

func (c freshClient) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	switch object.(type) {
	case *clusterv1.Cluster, *clusterv1.MachineDeployment, *clusterv1.MachineSet:
		return c.live.Get(ctx, key, object, options...)
	}
	return c.Client.Get(ctx, key, object, options...)
}

func (c freshClient) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	switch list.(type) {
	case *clusterv1.MachineDeploymentList, *clusterv1.MachineSetList, *clusterv1.MachineList:
		return c.live.List(ctx, list, options...)
	}
	return c.Client.List(ctx, list, options...)
}

// confirmingClient asks the API server before it reports that a provider's object is missing. A Cluster or Machine
// that is told so waits 30 s.
type confirmingClient struct {
	client.Client
	live client.Reader
}

func (c confirmingClient) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	err := c.Client.Get(ctx, key, object, options...)
	if _, ofProvider := object.(*unstructured.Unstructured); ofProvider && apierrors.IsNotFound(err) {
		return c.live.Get(ctx, key, object, options...)
	}
	return err
}

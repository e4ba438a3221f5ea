package status

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
)

// ErrNothingToList means that every kind is forbidden or not served.
var ErrNothingToList = errors.New("cannot list Moorage's kinds")

// Snapshot is everything that a report is made from.
type Snapshot struct {
	// Namespace is empty for all of them.
	Namespace string
	// Partial is set if the user may not list some of the kinds, as a tenant may not.
	Partial bool

	Sites   v1alpha1.ProxmoxSiteList
	Images  v1alpha1.ProxmoxImageList
	Tenants v1alpha1.ProxmoxTenantList

	Kuberneteses appsv1.KubernetesList
	Pools        appsv1.KubernetesNodesList
	Instances    v1alpha1.ProxmoxInstanceList

	Clusters    clusterv1.ClusterList
	Deployments clusterv1.MachineDeploymentList
	Machines    clusterv1.MachineList

	ControlPlanes   v1alpha1.LocalControlPlaneList
	ProxmoxClusters v1alpha1.ProxmoxClusterList
	ProxmoxMachines v1alpha1.ProxmoxMachineList
	AddressPools    v1alpha1.AddressPoolList
	Addons          v1alpha1.ClusterAddonList
}

// Load makes one list call for each kind. It leaves out a kind that is forbidden or not served, unless all are.
func Load(ctx context.Context, c client.Reader, namespace string) (*Snapshot, error) {
	s := &Snapshot{Namespace: namespace}
	lists := []client.ObjectList{
		&s.Kuberneteses, &s.Pools, &s.Sites, &s.Images, &s.Tenants, &s.Clusters, &s.Deployments, &s.Machines,
		&s.ControlPlanes, &s.ProxmoxClusters, &s.ProxmoxMachines, &s.AddressPools, &s.Addons, &s.Instances,
	}
	skipped := make([]error, len(lists))
	group, ctx := errgroup.WithContext(ctx)
	for i, list := range lists {
		group.Go(func() error {
			err := c.List(ctx, list, client.InNamespace(namespace))
			if apierrors.IsForbidden(err) || meta.IsNoMatchError(err) {
				skipped[i], err = err, nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	listed := false
	for _, err := range skipped {
		listed = listed || err == nil
		s.Partial = s.Partial || apierrors.IsForbidden(err)
	}
	switch {
	case listed:
		return s, nil
	case s.Partial:
		return nil, fmt.Errorf("%w: these credentials do not allow it; name your own namespace with -n", ErrNothingToList)
	}
	return nil, fmt.Errorf("%w: this API server does not serve them; check --kubeconfig", ErrNothingToList)
}

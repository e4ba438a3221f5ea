package handover

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/ipam"
)

// Whole is Site for a site that leaves nothing to clusterctl: its standalone machines go with it. heir names the target
// in the old site's annotation. The old machines stay, and deleting them no longer touches their VMs.
func Whole(ctx context.Context, from, to client.Client, name, heir string) error {
	s, err := hand(ctx, from, to, heir, func() (*estate, error) { return readWhole(ctx, from, name) })
	if err != nil {
		return err
	}
	for _, object := range s.guests {
		if _, isSecret := object.(*corev1.Secret); !isSecret {
			if err := condition.MarkMoving(ctx, from, object); client.IgnoreNotFound(err) != nil {
				return err
			}
		}
	}
	return nil
}

// CheckWhole returns why Whole would refuse a site, whatever the target.
func CheckWhole(ctx context.Context, from client.Reader, name string) error {
	_, err := readWhole(ctx, from, name)
	return err
}

func readWhole(ctx context.Context, from client.Reader, name string) (*estate, error) {
	s, err := read(ctx, from, name)
	if err != nil {
		return nil, err
	}
	if err := s.checkOnlyMachines(ctx, from); err != nil {
		return nil, err
	}
	machines, err := list(ctx, from, &v1alpha1.ProxmoxMachineList{}, s.has)
	if err != nil {
		return nil, err
	}
	claims, err := list(ctx, from, &ipamv1.IPAddressClaimList{}, s.has)
	if err != nil {
		return nil, err
	}
	var secrets []client.ObjectKey
	for _, machine := range machines {
		key := client.ObjectKey{Namespace: machine.GetNamespace(), Name: machine.(*v1alpha1.ProxmoxMachine).Spec.Standalone.UserDataSecret}
		if slices.Contains(secrets, key) {
			continue
		}
		secrets = append(secrets, key)
		secret := &corev1.Secret{}
		if err := from.Get(ctx, key, secret); err == nil {
			s.guests = append(s.guests, secret)
		} else if !apierrors.IsNotFound(err) { // A VM that has started no longer needs it.
			return nil, err
		}
	}
	for _, object := range slices.Concat(claims, machines) {
		condition.UnmarkMoving(object)
		s.guests = append(s.guests, object)
	}
	return s, nil
}

// checkOnlyMachines refuses a site whose tenants have anything that Whole would leave behind.
func (s *estate) checkOnlyMachines(ctx context.Context, from client.Reader) error {
	for _, kind := range []client.ObjectList{
		&appsv1.KubernetesList{}, &appsv1.VirtualPrivateCloudList{}, &clusterv1.ClusterList{}, &v1alpha1.ProxmoxInstanceList{},
		&v1alpha1.ProxmoxVolumeList{}, &v1alpha1.ProxmoxSnapshotList{}, &v1alpha1.ProxmoxMachineList{}, &ipamv1.IPAddressClaimList{},
	} {
		left, err := list(ctx, from, kind, func(object client.Object) bool { return s.has(object) && !travels(object) })
		if err != nil {
			return err
		}
		// What is further down the list is mostly part of these.
		if left != nil {
			return fmt.Errorf("ProxmoxSite %s has what would stay behind: %s", s.site.Name, describeAll(left))
		}
	}
	return nil
}

func travels(object client.Object) bool {
	switch object := object.(type) {
	case *v1alpha1.ProxmoxMachine:
		return object.Spec.Standalone != nil && object.Spec.Standalone.UserDataSecret != "" && len(object.OwnerReferences) == 0
	case *ipamv1.IPAddressClaim:
		return ipam.IsAddressPool(object.Spec.PoolRef)
	}
	return false
}

package handover

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

// checkRoom refuses a target that has something else under one of the names. What is equal is from an interrupted call.
func (s *estate) checkRoom(ctx context.Context, to client.Reader) error {
	var taken []string
	for _, object := range slices.Concat(s.tokens, s.allocations, s.guests, s.grants) {
		there := reflect.New(reflect.TypeOf(object).Elem()).Interface().(client.Object)
		switch err := to.Get(ctx, client.ObjectKeyFromObject(object), there); {
		case apierrors.IsNotFound(err):
		case err != nil:
			return fmt.Errorf("reading %s in the target: %w", describe(object), err)
		case !equality.Semantic.DeepEqual(content(object), content(there)):
			taken = append(taken, describe(object))
		}
	}
	if taken != nil {
		return fmt.Errorf("nothing was changed, because the target has other objects under these names: %s; delete them there, or use another plane", condition.List(taken))
	}
	return nil
}

func content(object client.Object) any {
	if secret, ok := object.(*corev1.Secret); ok {
		return secret.Data
	}
	return reflect.ValueOf(object).Elem().FieldByName("Spec").Interface()
}

// checkMovable refuses what would not survive clusterctl. It pauses only Clusters, so a Kubernetes or a VPC would
// start to make its parts anew in the target before the old ones arrive.
func (s *estate) checkMovable(ctx context.Context, from client.Reader) error {
	because := func(why string) func([]client.Object, error) error {
		return func(found []client.Object, err error) error {
			if err != nil || found == nil {
				return err
			}
			return errors.New("nothing was changed, because " + fmt.Sprintf(why, describeAll(found)))
		}
	}
	return cmp.Or(
		because("clusterctl would leave the data of %s behind; copy the whole state directory to the new machine instead")(
			list(ctx, from, &v1alpha1.LocalControlPlaneList{}, s.has)),
		because("Kamaji would erase the data of %s when clusterctl deletes it here; such a cluster cannot move, so keep the site on this plane")(
			list(ctx, from, &clusterv1.ClusterList{}, func(c *clusterv1.Cluster) bool {
				return s.has(c) && c.Spec.ControlPlaneRef.Kind == "KamajiControlPlane"
			})),
		because("a cluster that a Kubernetes object made cannot move with clusterctl: %s; delete it first, or keep the site on this plane")(
			list(ctx, from, &clusterv1.ClusterList{}, func(c *clusterv1.Cluster) bool {
				return s.has(c) && slices.ContainsFunc(c.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.Kind == "Kubernetes" })
			})),
		because("gateways answer only to this plane: %s; turn egress off in their VPCs, and on again after the move")(
			list(ctx, from, &v1alpha1.ProxmoxMachineList{}, s.has, client.HasLabels{v1alpha1.GatewayLabel})),
		because("instances and their kept disks cannot move with clusterctl: %s; delete them first, or keep the site on this plane")(
			list(ctx, from, &v1alpha1.ProxmoxMachineList{}, s.has, client.HasLabels{v1alpha1.InstanceLabel})),
	)
}

// checkAtRest refuses what the old plane could no longer finish.
func (s *estate) checkAtRest(ctx context.Context, from client.Reader) error {
	machines, err := list(ctx, from, &v1alpha1.ProxmoxMachineList{}, s.has)
	if err != nil {
		return err
	}
	volumes, err := list(ctx, from, &v1alpha1.ProxmoxVolumeList{}, s.has)
	if err != nil {
		return err
	}
	snapshots, err := list(ctx, from, &v1alpha1.ProxmoxSnapshotList{}, s.has)
	if err != nil {
		return err
	}
	busy := slices.DeleteFunc(slices.Concat(s.inOrder(), machines, volumes, snapshots), func(object client.Object) bool {
		machine, isMachine := object.(*v1alpha1.ProxmoxMachine)
		return object.GetDeletionTimestamp().IsZero() && (!isMachine || machine.Spec.ProviderID != "")
	})
	if len(busy) > 0 {
		return fmt.Errorf("nothing was changed, because these are still being made or deleted: %s; wait for them", describeAll(busy))
	}
	return nil
}

func describeAll(objects []client.Object) string {
	var names []string
	for _, object := range objects {
		names = append(names, describe(object))
	}
	return condition.List(names)
}

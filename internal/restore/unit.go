package restore

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "moorage.dev/moorage/api/apps/v1alpha1"
	"moorage.dev/moorage/api/v1alpha1"
)

const (
	clusterKind = "Cluster"
	vpcKind     = "VirtualPrivateCloud"
	machineKind = "ProxmoxMachine"
)

// Unit is what is paused and resumed as a whole: a Cluster, a VirtualPrivateCloud, or a ProxmoxMachine of neither.
type Unit struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

func (u Unit) String() string { return u.Kind + " " + u.key().String() }

func (u Unit) key() client.ObjectKey { return client.ObjectKey{Namespace: u.Namespace, Name: u.Name} }

func unitOf(m *v1alpha1.ProxmoxMachine) Unit {
	if name := m.Labels[clusterv1.ClusterNameLabel]; name != "" && m.Spec.Standalone == nil {
		return Unit{clusterKind, m.Namespace, name}
	}
	if name := m.Labels[v1alpha1.GatewayLabel]; name != "" {
		return Unit{vpcKind, m.Namespace, name}
	}
	return Unit{machineKind, m.Namespace, m.Name}
}

func (u Unit) read(ctx context.Context, reader client.Reader) (client.Object, error) {
	object := map[string]client.Object{clusterKind: &clusterv1.Cluster{}, vpcKind: &appsv1.VirtualPrivateCloud{}, machineKind: &v1alpha1.ProxmoxMachine{}}[u.Kind]
	return object, reader.Get(ctx, u.key(), object)
}

// pause leaves alone what is gone, and a pause that is somebody else's.
func (u Unit) pause(ctx context.Context, c client.Client) error {
	object, err := u.read(ctx, c)
	if err != nil || isPaused(object) {
		return client.IgnoreNotFound(err)
	}
	if err := setPaused(ctx, c, object, true); err != nil {
		return fmt.Errorf("pausing %s: %w", u, err)
	}
	return nil
}

func isPaused(object client.Object) bool {
	if cluster, ok := object.(*clusterv1.Cluster); ok {
		return ptr.Deref(cluster.Spec.Paused, false)
	}
	_, annotated := object.GetAnnotations()[clusterv1.PausedAnnotation]
	return annotated
}

func setPaused(ctx context.Context, c client.Client, object client.Object, paused bool) error {
	before := object.DeepCopyObject().(client.Object)
	annotate(object, marker, "paused until `moorage restore resume "+object.GetName()+"`", paused)
	if cluster, ok := object.(*clusterv1.Cluster); !ok {
		annotate(object, clusterv1.PausedAnnotation, "", paused)
	} else if cluster.Spec.Paused = nil; paused {
		cluster.Spec.Paused = new(true)
	}
	return c.Patch(ctx, object, client.MergeFrom(before))
}

// annotate sets an annotation or removes it.
func annotate(object client.Object, key, value string, present bool) {
	meta := metav1.ObjectMeta{Annotations: object.GetAnnotations()}
	if delete(meta.Annotations, key); present {
		metav1.SetMetaDataAnnotation(&meta, key, value)
	}
	object.SetAnnotations(meta.Annotations)
}

// pausedUnits lists what a restore has paused.
func pausedUnits(ctx context.Context, reader client.Reader) ([]Unit, error) {
	units := []Unit{}
	for _, kind := range []schema.GroupVersionKind{
		clusterv1.GroupVersion.WithKind(clusterKind), appsv1.GroupVersion.WithKind(vpcKind), v1alpha1.GroupVersion.WithKind(machineKind),
	} {
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
		if err := reader.List(ctx, &list); err != nil {
			return nil, err
		}
		for _, item := range list.Items {
			// A gateway's machine goes with its VPC.
			if metav1.HasAnnotation(item.ObjectMeta, marker) && (kind.Kind != machineKind || item.Labels[v1alpha1.GatewayLabel] == "") {
				units = append(units, Unit{kind.Kind, item.Namespace, item.Name})
			}
		}
	}
	return units, nil
}

func (u Unit) unpause(ctx context.Context, c client.Client) error {
	object, err := u.read(ctx, c)
	if err != nil {
		return err
	}
	return setPaused(ctx, c, object, false)
}

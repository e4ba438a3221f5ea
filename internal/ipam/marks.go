package ipam

import (
	"maps"
	"net/netip"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/api/v1alpha1"
)

func markClaim(claim *ipamv1.IPAddressClaim, addr netip.Addr) {
	controllerutil.AddFinalizer(claim, v1alpha1.Finalizer)
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, addressAnnotation, addr.String())
}

func markAddress(address *ipamv1.IPAddress, claim *ipamv1.IPAddressClaim, pool *v1alpha1.AddressPool) {
	if deleting(address) {
		return
	}
	controllerutil.AddFinalizer(address, protectFinalizer)
	setOwner(address, metav1.NewControllerRef(claim, ipamv1.GroupVersion.WithKind("IPAddressClaim")))
	if name := clusterName(claim); name != "" {
		metav1.SetMetaDataLabel(&address.ObjectMeta, clusterv1.ClusterNameLabel, name)
	}
	// The garbage collector removes references to an owner that is deleted in the foreground.
	if pool == nil || deleting(pool) {
		return
	}
	owner := metav1.NewControllerRef(pool, v1alpha1.GroupVersion.WithKind(poolKind))
	owner.Controller = new(false)
	setOwner(address, owner)
	if pool.Spec.Segment != "" && address.Annotations[segmentAnnotation] == "" {
		metav1.SetMetaDataAnnotation(&address.ObjectMeta, segmentAnnotation, pool.Spec.Segment)
	}
}

// setOwner replaces an owner of the same kind, whose UID may be from before a restore.
func setOwner(address *ipamv1.IPAddress, owner *metav1.OwnerReference) {
	if i := slices.IndexFunc(address.OwnerReferences, func(ref metav1.OwnerReference) bool { return ref.Kind == owner.Kind }); i >= 0 {
		address.OwnerReferences[i] = *owner
		return
	}
	address.OwnerReferences = append(address.OwnerReferences, *owner)
}

// withOwnMarks returns a copy that can be marked without changing the original.
func withOwnMarks(m metav1.ObjectMeta) metav1.ObjectMeta {
	m.Finalizers, m.OwnerReferences = slices.Clone(m.Finalizers), slices.Clone(m.OwnerReferences)
	m.Labels, m.Annotations = maps.Clone(m.Labels), maps.Clone(m.Annotations)
	return m
}

func sameMarks(a, b *metav1.ObjectMeta) bool {
	return slices.Equal(a.Finalizers, b.Finalizers) && maps.Equal(a.Labels, b.Labels) && maps.Equal(a.Annotations, b.Annotations) &&
		reflect.DeepEqual(a.OwnerReferences, b.OwnerReferences)
}

package broker

import (
	spec "github.com/container-storage-interface/spec/lib/go/csi"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"moorage.dev/moorage/internal/csi"
)

// Successor returns the PersistentVolume that takes the place of another driver's, bound to the same claim, once its
// disk is in the ledger.
func Successor(old *corev1.PersistentVolume, handle string, accessible []*spec.Topology) *corev1.PersistentVolume {
	old = old.DeepCopy()
	next := &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: old.Name, Labels: old.Labels, Annotations: old.Annotations, Finalizers: []string{volumeFinalizer}},
		Spec:       old.Spec,
	}
	next.Spec.CSI = &corev1.CSIPersistentVolumeSource{Driver: csi.DriverName, VolumeHandle: handle, FSType: old.Spec.CSI.FSType, ReadOnly: old.Spec.CSI.ReadOnly}
	next.Spec.NodeAffinity, next.Spec.VolumeAttributesClassName = affinity(accessible), nil
	delete(next.Annotations, corev1.LastAppliedConfigAnnotation)
	// One written by hand stays so, and its disk is never deleted with its claim.
	if next.Annotations[provisionedByAnnotation] == old.Spec.CSI.Driver {
		next.Annotations[provisionedByAnnotation] = csi.DriverName
	}
	return next
}

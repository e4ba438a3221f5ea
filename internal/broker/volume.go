package broker

import (
	"context"
	"slices"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/internal/csi"
)

// volumeFinalizer keeps a PersistentVolume until its disk is detached, and then deleted or released.
const volumeFinalizer = "external-provisioner.volume.kubernetes.io/finalizer"

func isOurs(volume *corev1.PersistentVolume) bool {
	return volume.Spec.CSI != nil && volume.Spec.CSI.Driver == csi.DriverName
}

// retained also holds for a PersistentVolume written by hand, whose disk Kubernetes never has deleted.
func retained(volume *corev1.PersistentVolume) bool {
	return volume.Spec.PersistentVolumeReclaimPolicy != corev1.PersistentVolumeReclaimDelete || volume.Annotations[provisionedByAnnotation] != csi.DriverName
}

func (s *session) serveVolume(ctx context.Context, volume *corev1.PersistentVolume) error {
	if !isOurs(volume) {
		return nil
	}
	// The phase lags behind an administrator who makes a volume available again.
	unclaimed := volume.Status.Phase == corev1.VolumeReleased && volume.Spec.ClaimRef != nil && volume.Spec.ClaimRef.UID != ""
	if unclaimed && !retained(volume) || deleting(volume) && volume.Status.Phase != corev1.VolumeBound {
		return s.warn(ctx, volume, "VolumeFailedDelete", s.reclaim(ctx, volume))
	}
	if !deleting(volume) {
		if err := s.hold(ctx, volume, volumeFinalizer); err != nil {
			return err
		}
	}
	return s.warn(ctx, volume, "ReclaimPolicyNotSaved", s.saveRetention(ctx, volume))
}

// saveRetention tells the service whether the volume is to outlive the cluster. Where several PersistentVolumes name
// it, one that retains it is enough.
func (s *session) saveRetention(ctx context.Context, volume *corev1.PersistentVolume) error {
	twins, err := s.twins(ctx, volume)
	if err != nil {
		return err
	}
	return unlessUnknown(s.service.SetRetain(ctx, volume.Spec.CSI.VolumeHandle, anyRetained(append(twins, *volume))))
}

func anyRetained(volumes []corev1.PersistentVolume) bool {
	return slices.ContainsFunc(volumes, func(volume corev1.PersistentVolume) bool { return retained(&volume) })
}

// twins returns the other PersistentVolumes that name the same disk.
func (s *session) twins(ctx context.Context, volume *corev1.PersistentVolume) ([]corev1.PersistentVolume, error) {
	var list corev1.PersistentVolumeList
	err := s.cache.List(ctx, &list, client.MatchingFields{usesIndex: volume.Spec.CSI.VolumeHandle})
	return slices.DeleteFunc(list.Items, func(other corev1.PersistentVolume) bool { return other.UID == volume.UID }), err
}

func (s *session) reclaim(ctx context.Context, volume *corev1.PersistentVolume) error {
	if deleting(volume) && !controllerutil.ContainsFinalizer(volume, volumeFinalizer) {
		return nil
	}
	var users storagev1.VolumeAttachmentList
	if err := s.cache.List(ctx, &users, using(volumes.of(volume))); err != nil {
		return err
	}
	if len(users.Items) > 0 { // The attachment's end brings the next task.
		s.events.Eventf(volume, corev1.EventTypeNormal, "WaitingForDetach", "The volume is still attached to Node %s", users.Items[0].Spec.NodeName)
		return nil
	}
	twins, err := s.twins(ctx, volume)
	if err != nil {
		return err
	}
	if err := s.confirm(ctx, volume); err != nil {
		return err
	}
	switch handle := volume.Spec.CSI.VolumeHandle; {
	case slices.ContainsFunc(twins, func(twin corev1.PersistentVolume) bool {
		return !deleting(&twin) && twin.Status.Phase != corev1.VolumeReleased
	}):
		// The disk lives on under that one's name.
	case anyRetained(append(twins, *volume)):
		err = s.pastStrays(ctx, handle, func() error { return s.service.Release(ctx, handle) })
	default:
		err = s.pastStrays(ctx, handle, func() error {
			_, err := s.service.DeleteVolume(ctx, &spec.DeleteVolumeRequest{VolumeId: handle})
			return err
		})
	}
	if err := unlessUnknown(err); err != nil {
		return err
	}
	if !deleting(volume) {
		return s.remove(ctx, volume)
	}
	return s.letGo(ctx, volume, volumeFinalizer)
}

package broker

import (
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// usesIndex finds the objects that use another, by its task; and PersistentVolumes and contents by their handle.
const usesIndex = "broker.moorage.dev/uses"

// uses returns the object that obj keeps from being deleted, if any.
func uses(obj client.Object) (task, bool) {
	switch o := obj.(type) {
	case *corev1.PersistentVolumeClaim:
		if source := o.Spec.DataSource; source != nil && provisioning(o) {
			return kind(source.Kind).in(o.Namespace, source.Name), kind(source.Kind) == claims || kind(source.Kind) == snapshots
		}
	case *storagev1.VolumeAttachment:
		return volumes.named(ptr.Deref(o.Spec.Source.PersistentVolumeName, "")), true
	case *snapshotv1.VolumeSnapshot:
		if claim := o.Spec.Source.PersistentVolumeClaimName; claim != nil && !deleting(o) && (o.Status == nil || o.Status.RestoreSize == nil) {
			return claims.in(o.Namespace, *claim), true
		}
	}
	return task{}, false
}

func indexUses(cluster client.ObjectKey) client.IndexerFunc {
	return func(obj client.Object) []string {
		if used, ok := uses(obj); ok {
			return []string{used.String()}
		}
		if handle, _ := reference(cluster, obj); handle != "" {
			return []string{handle}
		}
		return nil
	}
}

func using(t task) client.ListOption { return client.MatchingFields{usesIndex: t.String()} }

package broker

import (
	"context"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/csi"
)

const (
	referencesTimeout = 15 * time.Second
	pageSize          = 500
)

// References is a volume.References. It uses no session and no cache, either of which may be behind.
func References(ctx context.Context, reader client.Reader, cluster client.ObjectKey) (map[string]bool, error) {
	ctx, cancel := context.WithTimeout(ctx, referencesTimeout)
	defer cancel()
	api, err := Connect(ctx, reader, cluster, referencesTimeout)
	if err != nil {
		return nil, err
	}
	handles := map[string]bool{}
	note := func(obj runtime.Object) error {
		if handle, retains := reference(cluster, obj); handle != "" {
			handles[handle] = handles[handle] || retains
		}
		return nil
	}
	// Claims come first: one that is bound meanwhile then has its PersistentVolume in the next list.
	for _, empty := range []client.ObjectList{&corev1.PersistentVolumeClaimList{}, &corev1.PersistentVolumeList{}, &snapshotv1.VolumeSnapshotContentList{}} {
		for next, more := "", true; more; more = next != "" {
			page := empty.DeepCopyObject().(client.ObjectList)
			if err := api.List(ctx, page, client.Limit(pageSize), client.Continue(next)); err != nil && !meta.IsNoMatchError(err) {
				return handles, err
			}
			if err := meta.EachListItem(page, note); err != nil {
				return handles, err
			}
			next = page.GetContinue()
		}
	}
	return handles, nil
}

// reference returns the handle that an object names or is about to get, if any.
func reference(cluster client.ObjectKey, obj runtime.Object) (handle string, retains bool) {
	switch o := obj.(type) {
	case *corev1.PersistentVolumeClaim:
		if provisioning(o) {
			return csi.VolumeHandle(cluster, volumeName(o)), false
		}
	case *corev1.PersistentVolume:
		if isOurs(o) {
			return o.Spec.CSI.VolumeHandle, retained(o)
		}
	case *snapshotv1.VolumeSnapshotContent:
		if o.Spec.Driver == csi.DriverName {
			return snapshotHandle(cluster, o), retainedContent(o)
		}
	}
	return "", false
}

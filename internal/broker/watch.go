package broker

import (
	"context"
	"fmt"
	"strings"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// A watch follows one kind. Those that are served get a task at each change.
type watch struct {
	kind   kind
	object client.Object
	served bool
}

func volumeWatches() []watch {
	return []watch{
		{classes, &storagev1.StorageClass{}, false}, {nodes, &corev1.Node{}, false}, {csiNodes, &storagev1.CSINode{}, false},
		{drivers, &storagev1.CSIDriver{}, false}, {daemonSets, metadataOf(appsv1.SchemeGroupVersion.String(), daemonSets), false},
		{definitions, metadataOf(apiextensionsv1.SchemeGroupVersion.String(), definitions), false},
		{volumes, &corev1.PersistentVolume{}, true}, {attachments, &storagev1.VolumeAttachment{}, true}, {claims, &corev1.PersistentVolumeClaim{}, true},
	}
}

func snapshotWatches() []watch {
	return []watch{
		{snapshotClasses, &snapshotv1.VolumeSnapshotClass{}, false},
		{contents, &snapshotv1.VolumeSnapshotContent{}, true}, {snapshots, &snapshotv1.VolumeSnapshot{}, true},
	}
}

func metadataOf(apiVersion string, k kind) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: apiVersion, Kind: string(k)}}
}

// fill brings kinds into the cache. It comes before listen, since a task reads several.
func (s *session) fill(ctx context.Context, watches []watch) error {
	ctx, cancel := context.WithTimeout(ctx, installTimeout)
	defer cancel()
	for _, w := range watches {
		if s.watched[w.kind] {
			continue
		}
		if w.served {
			// An earlier session on this connection may have left the index, and there is no way to ask.
			if err := s.cache.IndexField(ctx, w.object, usesIndex, indexUses(s.cluster)); err != nil && !strings.Contains(err.Error(), "indexer conflict") {
				return fmt.Errorf("watching %s: %w", w.kind, err)
			}
		}
	}
	for _, w := range watches {
		if _, err := s.cache.GetInformer(ctx, w.object); err != nil {
			return fmt.Errorf("watching %s: %w", w.kind, err)
		}
	}
	return nil
}

func (s *session) listen(ctx context.Context, watches []watch) error {
	for _, w := range watches {
		if s.watched[w.kind] {
			continue
		}
		informer, err := s.cache.GetInformer(ctx, w.object)
		if err != nil {
			return err
		}
		handle, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
			AddFunc:    func(obj any) { s.notice(w, nil, obj.(client.Object)) },
			UpdateFunc: func(before, after any) { s.notice(w, before.(client.Object), after.(client.Object)) },
			DeleteFunc: func(obj any) {
				if missed, ok := obj.(toolscache.DeletedFinalStateUnknown); ok {
					obj = missed.Obj
				}
				s.notice(w, obj.(client.Object), nil)
			},
		})
		if err != nil {
			return err
		}
		s.watched[w.kind] = true
		context.AfterFunc(s.queue.ctx, func() { _ = informer.RemoveEventHandler(handle) })
	}
	return nil
}

// notice turns a change into tasks. One side is nil for an object that has come or gone.
func (s *session) notice(w watch, before, after client.Object) {
	obj := after
	if obj == nil {
		obj = before
	}
	s.queue.changed(w.kind.of(obj))
	if w.served && after != nil {
		s.queue.add(w.kind.of(obj), laneOf(obj))
	}
	if used, was := uses(before); was {
		if _, is := uses(after); !is && (used.kind != snapshots || s.hasSnapshots.Load()) {
			s.queue.add(used, releasing)
		}
	}
	switch o := obj.(type) {
	case *snapshotv1.VolumeSnapshotContent:
		s.queue.add(snapshots.in(o.Spec.VolumeSnapshotRef.Namespace, o.Spec.VolumeSnapshotRef.Name), laneOf(obj))
	case *corev1.PersistentVolume:
		if after == nil && s.plan.Load().disabled { // The node plugin goes with the last volume.
			s.queue.add(installation, ordinary)
		}
	case *storagev1.StorageClass, *snapshotv1.VolumeSnapshotClass:
		s.queue.changed(w.kind.named("")) // for whatever awaits a default
		s.queue.add(installation, ordinary)
	case *storagev1.CSIDriver, *metav1.PartialObjectMetadata:
		onlyStatus := before != nil && after != nil && before.GetGeneration() == after.GetGeneration()
		if !onlyStatus && (managed(obj) || after == nil) {
			s.queue.add(installation, ordinary)
		}
	}
}

func laneOf(obj client.Object) lane {
	if volume, ok := obj.(*corev1.PersistentVolume); deleting(obj) || ok && volume.Status.Phase == corev1.VolumeReleased {
		return releasing
	}
	return ordinary
}

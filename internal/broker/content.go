package broker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/csi"
)

// contentFinalizer keeps a VolumeSnapshotContent until its snapshot is deleted or released.
const contentFinalizer = "snapshot.storage.kubernetes.io/volumesnapshotcontent-bound-protection"

func snapshotName(content *snapshotv1.VolumeSnapshotContent) string {
	return "snapshot-" + string(content.UID)
}

// snapshotHandle is known before the snapshot exists, so one that was cut short can still be deleted.
func snapshotHandle(cluster client.ObjectKey, content *snapshotv1.VolumeSnapshotContent) string {
	if content.Status != nil && content.Status.SnapshotHandle != nil {
		return *content.Status.SnapshotHandle
	}
	return ptr.Deref(content.Spec.Source.SnapshotHandle, csi.SnapshotHandle(cluster, snapshotName(content)))
}

func isReady(content *snapshotv1.VolumeSnapshotContent) bool {
	return content.Status != nil && ptr.Deref(content.Status.ReadyToUse, false)
}

func retainedContent(content *snapshotv1.VolumeSnapshotContent) bool {
	return content.Spec.DeletionPolicy != snapshotv1.VolumeSnapshotContentDelete
}

func (s *session) serveContent(ctx context.Context, content *snapshotv1.VolumeSnapshotContent) error {
	if content.Spec.Driver != csi.DriverName {
		return nil
	}
	work := s.fillContent
	if deleting(content) {
		work = s.dropContent
	}
	err := work(ctx, content)
	if !worthTelling(ctx, err) {
		return err
	}
	return errors.Join(err, condition.EditStatus(ctx, s.api, content, func() {
		if content.Status == nil {
			content.Status = &snapshotv1.VolumeSnapshotContentStatus{ReadyToUse: new(false)}
		}
		content.Status.Error = snapshotError(content.Status.Error, err)
	}))
}

func (s *session) fillContent(ctx context.Context, content *snapshotv1.VolumeSnapshotContent) error {
	if err := s.hold(ctx, content, contentFinalizer); err != nil {
		return err
	}
	if isReady(content) {
		all, err := s.withTwins(ctx, content)
		if err != nil {
			return err
		}
		if err := unlessUnknown(s.service.SetRetain(ctx, snapshotHandle(s.cluster, content), slices.ContainsFunc(all, retainedContent))); err != nil {
			return err
		}
		return condition.EditStatus(ctx, s.api, content, func() { content.Status.Error = nil })
	}
	snapshot, err := s.takeOrFind(ctx, content)
	if err != nil {
		return err
	}
	if !snapshot.GetReadyToUse() {
		return errors.New("the snapshot is still being taken")
	}
	return condition.EditStatus(ctx, s.api, content, func() {
		content.Status = &snapshotv1.VolumeSnapshotContentStatus{
			ReadyToUse: new(true), SnapshotHandle: new(snapshot.GetSnapshotId()),
			RestoreSize: new(snapshot.GetSizeBytes()), CreationTime: new(snapshot.GetCreationTime().AsTime().UnixNano()),
		}
	})
}

func (s *session) takeOrFind(ctx context.Context, content *snapshotv1.VolumeSnapshotContent) (*spec.Snapshot, error) {
	source, ref := content.Spec.Source, content.Spec.VolumeSnapshotRef
	if source.VolumeHandle != nil {
		taken, err := s.service.CreateSnapshot(ctx, &spec.CreateSnapshotRequest{
			Name: snapshotName(content), SourceVolumeId: *source.VolumeHandle,
			Parameters: map[string]string{
				csi.SnapshotNameParameter: ref.Name, csi.SnapshotNamespaceParameter: ref.Namespace,
				csi.RetainParameter: strconv.FormatBool(retainedContent(content)),
			},
		})
		return taken.GetSnapshot(), err
	}
	// No id would list them all.
	if handle := ptr.Deref(source.SnapshotHandle, ""); handle != "" {
		found, err := s.service.ListSnapshots(ctx, &spec.ListSnapshotsRequest{SnapshotId: handle})
		if err != nil {
			return nil, err
		}
		if entries := found.GetEntries(); len(entries) > 0 {
			return entries[0].GetSnapshot(), nil
		}
	}
	return nil, fmt.Errorf("this cluster has no snapshot %.80q; another cluster's must be released first", ptr.Deref(source.SnapshotHandle, ""))
}

func (s *session) dropContent(ctx context.Context, content *snapshotv1.VolumeSnapshotContent) error {
	if !controllerutil.ContainsFinalizer(content, contentFinalizer) {
		return nil
	}
	if err := s.unused(ctx, content); err != nil {
		return err
	}
	all, err := s.withTwins(ctx, content)
	if err != nil {
		return err
	}
	if err := s.confirm(ctx, content); err != nil {
		return err
	}
	switch handle := snapshotHandle(s.cluster, content); {
	case slices.ContainsFunc(all, func(twin *snapshotv1.VolumeSnapshotContent) bool {
		return twin != content && (!deleting(twin) || s.unused(ctx, twin) != nil)
	}):
		// The snapshot lives on under that one's name.
	case slices.ContainsFunc(all, retainedContent):
		err = s.service.Release(ctx, handle)
	default:
		_, err = s.service.DeleteSnapshot(ctx, &spec.DeleteSnapshotRequest{SnapshotId: handle})
	}
	if err := unlessUnknown(err); err != nil {
		return err
	}
	return s.letGo(ctx, content, contentFinalizer)
}

// unused says what a content that is being deleted still waits for.
func (s *session) unused(ctx context.Context, content *snapshotv1.VolumeSnapshotContent) error {
	ref, snapshot := content.Spec.VolumeSnapshotRef, &snapshotv1.VolumeSnapshot{}
	user := snapshots.in(ref.Namespace, ref.Name)
	if err := s.cache.Get(ctx, user.key(), snapshot); client.IgnoreNotFound(err) != nil {
		return err
	}
	var restores corev1.PersistentVolumeClaimList
	if err := s.cache.List(ctx, &restores, using(user)); err != nil {
		return err
	}
	if ref.UID != "" && snapshot.UID == ref.UID && (!deleting(snapshot) || len(restores.Items) > 0) {
		return waitFor(user, "%s %s is being deleted, and waits for %s %s to go first", contents, content.Name, snapshots, ref.Name)
	}
	return nil
}

// withTwins returns a content, and the others that name the same snapshot. One that retains it is enough.
func (s *session) withTwins(ctx context.Context, content *snapshotv1.VolumeSnapshotContent) ([]*snapshotv1.VolumeSnapshotContent, error) {
	var list snapshotv1.VolumeSnapshotContentList
	err := s.cache.List(ctx, &list, client.MatchingFields{usesIndex: snapshotHandle(s.cluster, content)})
	all := []*snapshotv1.VolumeSnapshotContent{content}
	for i := range list.Items {
		if list.Items[i].UID != content.UID {
			all = append(all, &list.Items[i])
		}
	}
	return all, err
}

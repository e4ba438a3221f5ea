package broker

import (
	"context"
	"errors"
	"fmt"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/internal/csi"
)

// These keep a claim until it has been copied. They have the names that the usual sidecars give them.
const (
	cloneSourceFinalizer    = "provisioner.storage.kubernetes.io/cloning-protection"
	snapshotSourceFinalizer = "snapshot.storage.kubernetes.io/pvc-as-source-protection"

	allowModeChangeAnnotation = "snapshot.storage.kubernetes.io/allow-volume-mode-change"
)

// populated reports whether a claim's data source is of a kind that some other controller serves.
func populated(claim *corev1.PersistentVolumeClaim) bool {
	ref := claim.Spec.DataSourceRef
	if ref == nil {
		return false
	}
	group := ptr.Deref(ref.APIGroup, "")
	return (group != "" || kind(ref.Kind) != claims) && (group != snapshotv1.GroupName || kind(ref.Kind) != snapshots)
}

// source returns what a claim is to be a copy of, or nil.
func (s *session) source(ctx context.Context, claim *corev1.PersistentVolumeClaim) (*spec.VolumeContentSource, error) {
	switch from := claim.Spec.DataSource; {
	case from == nil && claim.Spec.DataSourceRef != nil:
		return nil, errors.New("a data source in another namespace is not supported")
	case from == nil:
		return nil, nil
	case kind(from.Kind) == claims:
		handle, err := s.cloneSource(ctx, claim, claims.in(claim.Namespace, from.Name))
		return &spec.VolumeContentSource{Type: &spec.VolumeContentSource_Volume{Volume: &spec.VolumeContentSource_VolumeSource{VolumeId: handle}}}, err
	default:
		handle, err := s.restoreSource(ctx, claim, snapshots.in(claim.Namespace, from.Name))
		return &spec.VolumeContentSource{Type: &spec.VolumeContentSource_Snapshot{Snapshot: &spec.VolumeContentSource_SnapshotSource{SnapshotId: handle}}}, err
	}
}

func (s *session) cloneSource(ctx context.Context, claim *corev1.PersistentVolumeClaim, from task) (string, error) {
	original := &corev1.PersistentVolumeClaim{}
	if err := s.need(ctx, from, original); err != nil {
		return "", err
	}
	volume, err := s.volumeOf(ctx, original)
	switch {
	case err != nil:
		return "", err
	case volume == nil:
		return "", fmt.Errorf("%s %s is not a volume of %s, so it cannot be cloned", claims, from.name, csi.DriverName)
	case deleting(original) && !provisioning(claim):
		return "", waitFor(from, "%s %s is being deleted", claims, from.name)
	case isBlock(volume.Spec.VolumeMode) != isBlock(claim.Spec.VolumeMode):
		return "", fmt.Errorf("a clone needs the volumeMode of %s %s", claims, from.name)
	}
	return volume.Spec.CSI.VolumeHandle, nil
}

func (s *session) restoreSource(ctx context.Context, claim *corev1.PersistentVolumeClaim, from task) (string, error) {
	if !s.hasSnapshots.Load() {
		return "", waitFor(from, "the cluster does not have the %s kinds yet", snapshots)
	}
	snapshot, content := &snapshotv1.VolumeSnapshot{}, &snapshotv1.VolumeSnapshotContent{}
	if err := s.need(ctx, from, snapshot); err != nil {
		return "", err
	}
	switch {
	case deleting(snapshot) && !provisioning(claim):
		return "", waitFor(from, "%s %s is being deleted", snapshots, from.name)
	case snapshot.Status == nil || !ptr.Deref(snapshot.Status.ReadyToUse, false):
		return "", waitFor(from, "%s %s is not ready yet", snapshots, from.name)
	}
	if err := s.need(ctx, contentOf(snapshot), content); err != nil {
		return "", err
	}
	switch mode := content.Spec.SourceVolumeMode; {
	case content.Spec.Driver != csi.DriverName:
		return "", fmt.Errorf("%s %s was not made by %s, so it cannot be restored", snapshots, from.name, csi.DriverName)
	// Without this check, whoever may write snapshots in one namespace could read those of another.
	case content.Spec.VolumeSnapshotRef.UID != snapshot.UID:
		return "", waitFor(contents.of(content), "%s %s is not bound to %s", contents, content.Name, from.name)
	case mode != nil && isBlock(mode) != isBlock(claim.Spec.VolumeMode) && content.Annotations[allowModeChangeAnnotation] != "true":
		return "", waitFor(contents.of(content), "the snapshot is of a %s volume; use that volumeMode, or annotate %s %s with %s=true",
			*mode, contents, content.Name, allowModeChangeAnnotation)
	}
	return snapshotHandle(s.cluster, content), nil
}

// holdSource keeps the claim that is being cloned. A snapshot is kept by its own finalizer.
func (s *session) holdSource(ctx context.Context, clone *corev1.PersistentVolumeClaim) error {
	from, ok := uses(clone)
	if !ok || from.kind != claims {
		return nil
	}
	original := &corev1.PersistentVolumeClaim{}
	if err := s.need(ctx, from, original); err != nil {
		return err
	}
	return s.hold(ctx, original, cloneSourceFinalizer)
}

// releaseSource lets a claim go once nothing is being copied from it.
func (s *session) releaseSource(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	var clones corev1.PersistentVolumeClaimList
	if err := s.cache.List(ctx, &clones, using(claims.of(claim))); err != nil {
		return err
	}
	if len(clones.Items) == 0 {
		if err := s.letGo(ctx, claim, cloneSourceFinalizer); err != nil {
			return err
		}
	}
	if !controllerutil.ContainsFinalizer(claim, snapshotSourceFinalizer) {
		return nil
	}
	if !s.hasSnapshots.Load() {
		return errors.New("the snapshots are not known yet")
	}
	var unfinished snapshotv1.VolumeSnapshotList
	if err := s.cache.List(ctx, &unfinished, using(claims.of(claim))); err != nil || len(unfinished.Items) > 0 {
		return err
	}
	return s.letGo(ctx, claim, snapshotSourceFinalizer)
}

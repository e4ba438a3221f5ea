package broker

import (
	"context"
	"errors"
	"time"

	snapshotv1 "github.com/kubernetes-csi/external-snapshotter/client/v8/apis/volumesnapshot/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/csi"
)

const (
	// snapshotFinalizer is on a VolumeSnapshot from before it has a content until that has been dealt with.
	snapshotFinalizer = "snapshot.storage.kubernetes.io/volumesnapshot-bound-protection"

	defaultSnapshotClassAnnotation = "snapshot.storage.kubernetes.io/is-default-class"
)

// contentOf names a snapshot's content as the usual snapshot controller does, so that a cluster may run that too.
func contentOf(snapshot *snapshotv1.VolumeSnapshot) task {
	return contents.named(ptr.Deref(snapshot.Spec.Source.VolumeSnapshotContentName, "snapcontent-"+string(snapshot.UID)))
}

// serveSnapshot gives a snapshot of one of this driver's volumes a content, and shows that content's status.
func (s *session) serveSnapshot(ctx context.Context, snapshot *snapshotv1.VolumeSnapshot) error {
	content := &snapshotv1.VolumeSnapshotContent{}
	err := s.cache.Get(ctx, contentOf(snapshot).key(), content)
	if apierrors.IsNotFound(err) {
		err = s.api.Get(ctx, contentOf(snapshot).key(), content)
	}
	switch {
	case apierrors.IsNotFound(err) && deleting(snapshot):
		return s.letGo(ctx, snapshot, snapshotFinalizer)
	case apierrors.IsNotFound(err):
		err = s.makeContent(ctx, snapshot)
	case err != nil || content.Spec.Driver != csi.DriverName:
		return err
	case deleting(snapshot):
		return s.warn(ctx, snapshot, "SnapshotDeletePending", s.dropSnapshot(ctx, snapshot, content))
	default:
		err = s.bind(ctx, snapshot, content)
	}
	if !worthTelling(ctx, s.warn(ctx, snapshot, "SnapshotPending", err)) {
		return err
	}
	return errors.Join(err, condition.EditStatus(ctx, s.api, snapshot, func() {
		if snapshot.Status == nil {
			snapshot.Status = &snapshotv1.VolumeSnapshotStatus{}
		}
		snapshot.Status.ReadyToUse, snapshot.Status.Error = new(false), snapshotError(snapshot.Status.Error, err)
	}))
}

func snapshotError(before *snapshotv1.VolumeSnapshotError, err error) *snapshotv1.VolumeSnapshotError {
	if before != nil && ptr.Deref(before.Message, "") == message(err) {
		return before
	}
	return &snapshotv1.VolumeSnapshotError{Time: new(metav1.Now()), Message: new(message(err))}
}

// makeContent leaves alone a snapshot whose class or volume is another driver's.
func (s *session) makeContent(ctx context.Context, snapshot *snapshotv1.VolumeSnapshot) error {
	if name := snapshot.Spec.VolumeSnapshotClassName; name != nil {
		class := &snapshotv1.VolumeSnapshotClass{}
		if err := s.need(ctx, snapshotClasses.named(*name), class); err != nil || class.Driver != csi.DriverName {
			return err
		}
	}
	// A snapshot that has lost its content is not taken again: it would be of another instant.
	claimName := snapshot.Spec.Source.PersistentVolumeClaimName
	if claimName == nil || snapshot.Status != nil && snapshot.Status.BoundVolumeSnapshotContentName != nil {
		return waitFor(contentOf(snapshot), "%s %s does not exist", contents, contentOf(snapshot).name)
	}
	claim := &corev1.PersistentVolumeClaim{}
	if err := s.need(ctx, claims.in(snapshot.Namespace, *claimName), claim); err != nil {
		return err
	}
	volume, err := s.volumeOf(ctx, claim)
	if volume == nil {
		return err
	}
	class, err := s.snapshotClass(ctx, snapshot)
	switch {
	case err != nil:
		return err
	case s.plan.Load().disabled:
		return errDisabled
	case deleting(claim) && !controllerutil.ContainsFinalizer(claim, snapshotSourceFinalizer):
		return waitFor(claims.of(claim), "%s %s is being deleted", claims, claim.Name)
	}
	err = condition.Save(ctx, s.api, snapshot, func() {
		controllerutil.AddFinalizer(snapshot, snapshotFinalizer)
		snapshot.Spec.VolumeSnapshotClassName = &class.Name
	})
	if err != nil {
		return err
	}
	if err := s.hold(ctx, claim, snapshotSourceFinalizer); err != nil {
		return err
	}
	return client.IgnoreAlreadyExists(s.api.Create(ctx, &snapshotv1.VolumeSnapshotContent{
		ObjectMeta: metav1.ObjectMeta{Name: contentOf(snapshot).name, Finalizers: []string{contentFinalizer}},
		Spec: snapshotv1.VolumeSnapshotContentSpec{
			Driver: csi.DriverName, DeletionPolicy: class.DeletionPolicy, VolumeSnapshotClassName: &class.Name,
			Source:           snapshotv1.VolumeSnapshotContentSource{VolumeHandle: &volume.Spec.CSI.VolumeHandle},
			SourceVolumeMode: volume.Spec.VolumeMode,
			VolumeSnapshotRef: corev1.ObjectReference{
				APIVersion: snapshotv1.SchemeGroupVersion.String(), Kind: string(snapshots), Namespace: snapshot.Namespace, Name: snapshot.Name, UID: snapshot.UID,
			},
		},
	}))
}

func (s *session) snapshotClass(ctx context.Context, snapshot *snapshotv1.VolumeSnapshot) (*snapshotv1.VolumeSnapshotClass, error) {
	if name := snapshot.Spec.VolumeSnapshotClassName; name != nil {
		class := &snapshotv1.VolumeSnapshotClass{}
		return class, s.need(ctx, snapshotClasses.named(*name), class)
	}
	defaults, err := s.defaultSnapshotClasses(ctx)
	if err != nil {
		return nil, err
	}
	if len(defaults) != 1 {
		return nil, waitFor(snapshotClasses.named(""), "%s has %d default snapshot classes; name one in spec.volumeSnapshotClassName", csi.DriverName, len(defaults))
	}
	return &defaults[0], nil
}

func (s *session) defaultSnapshotClasses(ctx context.Context) (defaults []snapshotv1.VolumeSnapshotClass, err error) {
	var all snapshotv1.VolumeSnapshotClassList
	err = s.cache.List(ctx, &all)
	for _, class := range all.Items {
		if class.Driver == csi.DriverName && class.Annotations[defaultSnapshotClassAnnotation] == "true" {
			defaults = append(defaults, class)
		}
	}
	return defaults, err
}

// bind needs the content to name the snapshot too, since only an administrator can write a content.
func (s *session) bind(ctx context.Context, snapshot *snapshotv1.VolumeSnapshot, content *snapshotv1.VolumeSnapshotContent) error {
	ref := &content.Spec.VolumeSnapshotRef
	if ref.Namespace != snapshot.Namespace || ref.Name != snapshot.Name || ref.UID != "" && ref.UID != snapshot.UID {
		return waitFor(contents.of(content), "%s %s belongs to another snapshot; its spec.volumeSnapshotRef must name this one", contents, content.Name)
	}
	if err := s.hold(ctx, snapshot, snapshotFinalizer); err != nil {
		return err
	}
	if err := condition.Save(ctx, s.api, content, func() { ref.UID = snapshot.UID }); err != nil {
		return err
	}
	shown := &snapshotv1.VolumeSnapshotStatus{BoundVolumeSnapshotContentName: &content.Name, ReadyToUse: new(isReady(content))}
	if status := content.Status; status != nil {
		shown.Error = status.Error
		if isReady(content) {
			shown.CreationTime = new(metav1.NewTime(time.Unix(0, ptr.Deref(status.CreationTime, 0))).Rfc3339Copy())
			shown.RestoreSize = resource.NewQuantity(ptr.Deref(status.RestoreSize, 0), resource.BinarySI)
		}
	}
	if shown.Error != nil {
		s.events.Event(snapshot, corev1.EventTypeWarning, "SnapshotPending", ptr.Deref(shown.Error.Message, ""))
	}
	return condition.EditStatus(ctx, s.api, snapshot, func() { snapshot.Status = shown })
}

func (s *session) dropSnapshot(ctx context.Context, snapshot *snapshotv1.VolumeSnapshot, content *snapshotv1.VolumeSnapshotContent) error {
	var restores corev1.PersistentVolumeClaimList
	if err := s.cache.List(ctx, &restores, using(snapshots.of(snapshot))); err != nil {
		return err
	}
	if len(restores.Items) > 0 {
		return waitFor(claims.of(&restores.Items[0]), "%s %s is still being restored from the snapshot", claims, restores.Items[0].Name)
	}
	if err := s.confirm(ctx, content); err != nil {
		return err
	}
	if content.Spec.VolumeSnapshotRef.UID != snapshot.UID || content.Spec.DeletionPolicy != snapshotv1.VolumeSnapshotContentDelete {
		return s.letGo(ctx, snapshot, snapshotFinalizer)
	}
	if content.Status != nil && content.Status.Error != nil && deleting(content) {
		return waitFor(contents.of(content), "%s", ptr.Deref(content.Status.Error.Message, ""))
	}
	return s.remove(ctx, content) // Its end brings the next task.
}

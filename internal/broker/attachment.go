package broker

import (
	"context"
	"errors"
	"fmt"
	"slices"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/csi"
)

// An attachment gets these before its volume is attached, so that detaching needs neither the PersistentVolume nor the Node.
const (
	attachmentFinalizer = "external-attacher/csi-moorage-dev"
	nodeIDAnnotation    = "csi.alpha.kubernetes.io/node-id"
	handleAnnotation    = csi.DriverName + "/volume-handle"
)

// serveAttachment reports failures in status, from where Kubernetes copies them to the pod's events.
func (s *session) serveAttachment(ctx context.Context, a *storagev1.VolumeAttachment) error {
	var err error
	failure := &a.Status.AttachError
	switch {
	case a.Spec.Attacher != csi.DriverName:
	case deleting(a):
		err, failure = s.detach(ctx, a), &a.Status.DetachError
	case !a.Status.Attached:
		err = s.attach(ctx, a)
	}
	if worthTelling(ctx, err) && (*failure == nil || (*failure).Message != message(err)) {
		return errors.Join(err, condition.EditStatus(ctx, s.api, a, func() { *failure = &storagev1.VolumeError{Time: metav1.Now(), Message: message(err)} }))
	}
	return err
}

func (s *session) attach(ctx context.Context, a *storagev1.VolumeAttachment) error {
	if a.Spec.Source.PersistentVolumeName == nil {
		return errors.New("the attachment names no PersistentVolume")
	}
	volume := &corev1.PersistentVolume{}
	if err := s.need(ctx, volumes.named(*a.Spec.Source.PersistentVolumeName), volume); err != nil {
		return err
	}
	if !isOurs(volume) {
		return fmt.Errorf("%s %s is not a volume of %s", volumes, volume.Name, csi.DriverName)
	}
	node, err := s.nodeID(ctx, a.Spec.NodeName)
	if err != nil {
		return err
	}
	handle := volume.Spec.CSI.VolumeHandle
	// Since an earlier attempt, the Node or the PersistentVolume may have been replaced under its name.
	if a.Annotations[handleAnnotation] != handle || a.Annotations[nodeIDAnnotation] != node {
		if err := s.unpublish(ctx, a); err != nil {
			return err
		}
	}
	err = condition.Save(ctx, s.api, a, func() {
		controllerutil.AddFinalizer(a, attachmentFinalizer)
		metav1.SetMetaDataAnnotation(&a.ObjectMeta, nodeIDAnnotation, node)
		metav1.SetMetaDataAnnotation(&a.ObjectMeta, handleAnnotation, handle)
	})
	if err != nil {
		return err
	}
	// Read-only is left to the node, so that a journal can still be replayed.
	var published *spec.ControllerPublishVolumeResponse
	err = s.pastStrays(ctx, handle, func() (err error) {
		published, err = s.service.ControllerPublishVolume(ctx, &spec.ControllerPublishVolumeRequest{VolumeId: handle, NodeId: node, VolumeCapability: capabilityOf(volume)})
		return err
	})
	if err != nil {
		return err
	}
	// A released volume has only now become this cluster's, so its reclaim policy is saved again.
	s.queue.add(volumes.of(volume), ordinary)
	return condition.EditStatus(ctx, s.api, a, func() {
		a.Status = storagev1.VolumeAttachmentStatus{Attached: true, AttachmentMetadata: published.GetPublishContext()}
	})
}

func (s *session) nodeID(ctx context.Context, name string) (string, error) {
	node := &storagev1.CSINode{}
	if err := s.need(ctx, csiNodes.named(name), node); err != nil {
		return "", err
	}
	i := slices.IndexFunc(node.Spec.Drivers, func(d storagev1.CSINodeDriver) bool { return d.Name == csi.DriverName })
	if i < 0 {
		return "", waitFor(csiNodes.of(node), "the node plugin has not registered on Node %s; see its pod of DaemonSet %s in kube-system", name, pluginName)
	}
	return node.Spec.Drivers[i].NodeID, nil
}

func (s *session) detach(ctx context.Context, a *storagev1.VolumeAttachment) error {
	if err := s.unpublish(ctx, a); err != nil {
		return err
	}
	return s.letGo(ctx, a, attachmentFinalizer)
}

// unpublish undoes whatever has been asked for on an attachment's behalf.
func (s *session) unpublish(ctx context.Context, a *storagev1.VolumeAttachment) error {
	handle, node := a.Annotations[handleAnnotation], a.Annotations[nodeIDAnnotation]
	if !controllerutil.ContainsFinalizer(a, attachmentFinalizer) || handle == "" || node == "" { // No node would mean every node.
		return nil
	}
	_, err := s.service.ControllerUnpublishVolume(ctx, &spec.ControllerUnpublishVolumeRequest{VolumeId: handle, NodeId: node})
	return unlessUnknown(err)
}

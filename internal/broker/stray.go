package broker

import (
	"context"
	"fmt"
	"slices"
	"strings"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/csi"
)

// pastStrays makes a call that an attachment may be in the way of. If that attachment has no VolumeAttachment, as after
// someone removed a finalizer, nothing would ever end it. So it is ended here, unless its Node says that it is in use.
func (s *session) pastStrays(ctx context.Context, handle string, call func() error) error {
	refusal := call()
	if status.Code(refusal) != codes.FailedPrecondition {
		return refusal
	}
	all, err := s.service.ListVolumes(ctx, &spec.ListVolumesRequest{})
	i := slices.IndexFunc(all.GetEntries(), func(e *spec.ListVolumesResponse_Entry) bool { return e.GetVolume().GetVolumeId() == handle })
	if err != nil || i < 0 {
		return refusal
	}
	for _, node := range all.GetEntries()[i].GetStatus().GetPublishedNodeIds() {
		// The cache spares the API server the common case, and is not what decides.
		for _, reader := range []client.Reader{s.cache, s.api} {
			if err := requireStray(ctx, reader, handle, node); err != nil {
				return fmt.Errorf("%s (%w)", message(refusal), err)
			}
		}
		if _, err := s.service.ControllerUnpublishVolume(ctx, &spec.ControllerUnpublishVolumeRequest{VolumeId: handle, NodeId: node}); err != nil {
			return err
		}
	}
	return call()
}

func requireStray(ctx context.Context, reader client.Reader, handle, nodeID string) error {
	var all storagev1.VolumeAttachmentList
	if err := reader.List(ctx, &all, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	for _, a := range all.Items {
		if a.Annotations[handleAnnotation] == handle && a.Annotations[nodeIDAnnotation] == nodeID {
			return fmt.Errorf("see %s %s", attachments, a.Name)
		}
	}
	var members corev1.NodeList
	if err := reader.List(ctx, &members, client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	name := corev1.UniqueVolumeName("kubernetes.io/csi/" + csi.DriverName + "^" + handle)
	for _, node := range members.Items {
		if strings.EqualFold(node.Status.NodeInfo.SystemUUID, nodeID) && slices.Contains(node.Status.VolumesInUse, name) {
			return fmt.Errorf("%s %s still uses it", nodes, node.Name)
		}
	}
	return nil
}

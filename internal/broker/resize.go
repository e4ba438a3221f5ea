package broker

import (
	"context"
	"errors"
	"slices"
	"strings"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"moorage.dev/moorage/internal/condition"
)

// resize grows the disk, and leaves the claim's status as the kubelet expects it for growing the file system.
func (s *session) resize(ctx context.Context, claim *corev1.PersistentVolumeClaim, volume *corev1.PersistentVolume) error {
	wanted := claim.Spec.Resources.Requests.Storage().Value()
	step := claim.Status.AllocatedResourceStatuses[corev1.ResourceStorage]
	asked := claim.Status.AllocatedResources.Storage().Value()
	if wanted <= claim.Status.Capacity.Storage().Value() || strings.HasPrefix(string(step), "NodeResize") && wanted <= asked {
		return nil
	}
	if step == "" || wanted != asked {
		err := condition.EditStatus(ctx, s.api, claim, func() {
			claim.Status.AllocatedResources = storage(wanted)
			setResizeStep(claim, corev1.PersistentVolumeClaimControllerResizeInProgress, corev1.PersistentVolumeClaimResizing, "")
		})
		if err != nil {
			return err
		}
	}
	grown, err := s.service.ControllerExpandVolume(ctx, &spec.ControllerExpandVolumeRequest{
		VolumeId: volume.Spec.CSI.VolumeHandle, CapacityRange: &spec.CapacityRange{RequiredBytes: wanted}, VolumeCapability: capabilityOf(volume),
	})
	if err != nil {
		return s.failResize(ctx, claim, err)
	}
	if err := condition.Save(ctx, s.api, volume, func() { volume.Spec.Capacity = storage(grown.GetCapacityBytes()) }); err != nil {
		return err
	}
	err = condition.EditStatus(ctx, s.api, claim, func() {
		if grown.GetNodeExpansionRequired() {
			setResizeStep(claim, corev1.PersistentVolumeClaimNodeResizePending, corev1.PersistentVolumeClaimFileSystemResizePending,
				"The disk has grown. The node finishes the resize as soon as a pod uses the volume.")
			return
		}
		claim.Status.Capacity = volume.Spec.Capacity
		setResizeStep(claim, "", "", "")
	})
	if err == nil {
		s.events.Eventf(claim, corev1.EventTypeNormal, "VolumeResizeSuccessful", "The disk has grown to %s", volume.Spec.Capacity.Storage())
	}
	return err
}

func (s *session) failResize(ctx context.Context, claim *corev1.PersistentVolumeClaim, cause error) error {
	if !worthTelling(ctx, cause) {
		return cause
	}
	step := corev1.PersistentVolumeClaimControllerResizeInProgress
	if code := status.Code(cause); code == codes.InvalidArgument || code == codes.OutOfRange || code == codes.NotFound {
		step = corev1.PersistentVolumeClaimControllerResizeInfeasible
	}
	err := condition.EditStatus(ctx, s.api, claim, func() { setResizeStep(claim, step, corev1.PersistentVolumeClaimControllerResizeError, message(cause)) })
	if err != nil {
		return errors.Join(err, cause)
	}
	return cause
}

// setResizeStep leaves a claim with the one condition about resizing. An empty step means that it is over.
func setResizeStep(claim *corev1.PersistentVolumeClaim, step corev1.ClaimResourceStatus, shown corev1.PersistentVolumeClaimConditionType, text string) {
	since := metav1.Now()
	claim.Status.Conditions = slices.DeleteFunc(claim.Status.Conditions, func(c corev1.PersistentVolumeClaimCondition) bool {
		if c.Type == shown {
			since = c.LastTransitionTime
		}
		return strings.Contains(string(c.Type), "Resiz")
	})
	claim.Status.AllocatedResourceStatuses = nil
	if step != "" {
		claim.Status.AllocatedResourceStatuses = map[corev1.ResourceName]corev1.ClaimResourceStatus{corev1.ResourceStorage: step}
		claim.Status.Conditions = append(claim.Status.Conditions,
			corev1.PersistentVolumeClaimCondition{Type: shown, Status: corev1.ConditionTrue, Message: text, LastTransitionTime: since})
	}
}

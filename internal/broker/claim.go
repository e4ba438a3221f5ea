package broker

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"strconv"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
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
	// provisioningFinalizer is on a claim from before its volume is asked for until a PersistentVolume names it.
	provisioningFinalizer = csi.DriverName + "/provisioning"

	provisionerAnnotation   = "volume.kubernetes.io/storage-provisioner"
	selectedNodeAnnotation  = "volume.kubernetes.io/selected-node"
	provisionedByAnnotation = "pv.kubernetes.io/provisioned-by"
	fsTypeParameter         = "csi.storage.k8s.io/fstype"
)

func volumeName(claim *corev1.PersistentVolumeClaim) string { return "pvc-" + string(claim.UID) }

func provisioning(claim *corev1.PersistentVolumeClaim) bool {
	return controllerutil.ContainsFinalizer(claim, provisioningFinalizer)
}

func (s *session) serveClaim(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	switch wanted := claim.Spec.VolumeName == "" && !deleting(claim); {
	case wanted && claim.Annotations[provisionerAnnotation] == csi.DriverName:
		return s.warn(ctx, claim, "ProvisioningFailed", s.provision(ctx, claim))
	case !wanted && provisioning(claim):
		return s.warn(ctx, claim, "ProvisioningCleanupFailed", s.settle(ctx, claim))
	case claim.Status.Phase == corev1.ClaimLost:
		return s.releaseSource(ctx, claim)
	case claim.Status.Phase != corev1.ClaimBound:
		return nil
	}
	volume, err := s.volumeOf(ctx, claim)
	if volume == nil {
		return err
	}
	if err := s.releaseSource(ctx, claim); err != nil || deleting(claim) {
		return err
	}
	return s.warn(ctx, claim, "VolumeResizeFailed", s.resize(ctx, claim, volume))
}

// volumeOf returns the PersistentVolume that a claim is bound to, or nil if that is another driver's.
func (s *session) volumeOf(ctx context.Context, claim *corev1.PersistentVolumeClaim) (*corev1.PersistentVolume, error) {
	if claim.Status.Phase != corev1.ClaimBound {
		return nil, waitFor(claims.of(claim), "%s %s is not bound yet", claims, claim.Name)
	}
	volume := &corev1.PersistentVolume{}
	if err := s.need(ctx, volumes.named(claim.Spec.VolumeName), volume); err != nil || !isOurs(volume) {
		return nil, err
	}
	if ref := volume.Spec.ClaimRef; ref == nil || ref.UID != claim.UID {
		return nil, waitFor(volumes.of(volume), "%s %s is not bound to %s", volumes, volume.Name, claim.Name)
	}
	return volume, nil
}

func (s *session) provision(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	// The finalizer stays until the claim is bound, which spares the binder a conflict.
	if err := s.cache.Get(ctx, client.ObjectKey{Name: volumeName(claim)}, &corev1.PersistentVolume{}); !apierrors.IsNotFound(err) {
		return err
	}
	class := &storagev1.StorageClass{}
	className := cmp.Or(claim.Annotations[corev1.BetaStorageClassAnnotation], ptr.Deref(claim.Spec.StorageClassName, ""))
	if err := s.need(ctx, classes.named(className), class); err != nil {
		return err
	}
	node := claim.Annotations[selectedNodeAnnotation]
	if class.Provisioner != csi.DriverName || node == "" && ptr.Deref(class.VolumeBindingMode, "") == storagev1.VolumeBindingWaitForFirstConsumer {
		return nil
	}
	if populated(claim) {
		s.events.Event(claim, corev1.EventTypeNormal, "Provisioning", "Waiting for a volume populator to serve the claim's data source")
		return nil
	}
	response, err := s.create(ctx, claim, class)
	if status.Code(err) == codes.ResourceExhausted && node != "" {
		// The scheduler then tries again, perhaps on another host.
		if err := condition.Save(ctx, s.api, claim, func() { delete(claim.Annotations, selectedNodeAnnotation) }); err != nil {
			return err
		}
	}
	if err != nil {
		return err
	}
	if err := s.api.Create(ctx, persistentVolume(claim, class, response.GetVolume())); err != nil {
		return client.IgnoreAlreadyExists(err)
	}
	s.events.Eventf(claim, corev1.EventTypeNormal, "ProvisioningSucceeded", "Made volume %s", response.GetVolume().GetVolumeId())
	return nil
}

func (s *session) create(ctx context.Context, claim *corev1.PersistentVolumeClaim, class *storagev1.StorageClass) (*spec.CreateVolumeResponse, error) {
	switch {
	case s.plan.Load().disabled:
		return nil, errDisabled
	case claim.Spec.Selector != nil:
		return nil, errors.New("a claim with a selector binds only to an existing PersistentVolume; remove the selector to get a new one")
	case ptr.Deref(claim.Spec.VolumeAttributesClassName, "") != "":
		return nil, errors.New("VolumeAttributesClasses are not supported; choose a StorageClass with the options that you need")
	}
	request := &spec.CreateVolumeRequest{
		Name: volumeName(claim),
		CapacityRange: &spec.CapacityRange{
			RequiredBytes: claim.Spec.Resources.Requests.Storage().Value(), LimitBytes: claim.Spec.Resources.Limits.Storage().Value(),
		},
		Parameters: map[string]string{},
	}
	maps.Copy(request.Parameters, class.Parameters)
	request.Parameters[csi.ClaimNameParameter], request.Parameters[csi.ClaimNamespaceParameter] = claim.Name, claim.Namespace
	request.Parameters[csi.RetainParameter] = strconv.FormatBool(ptr.Deref(class.ReclaimPolicy, "") == corev1.PersistentVolumeReclaimRetain)
	for _, mode := range claim.Spec.AccessModes {
		request.VolumeCapabilities = append(request.VolumeCapabilities, capability(mode, claim.Spec.VolumeMode, class.Parameters[fsTypeParameter], class.MountOptions))
	}
	var err error
	if request.AccessibilityRequirements, err = s.requirement(ctx, claim, class); err != nil {
		return nil, err
	}
	if request.VolumeContentSource, err = s.source(ctx, claim); err != nil {
		return nil, err
	}
	if err := s.hold(ctx, claim, provisioningFinalizer); err != nil {
		return nil, err
	}
	if err := s.holdSource(ctx, claim); err != nil {
		return nil, err
	}
	return s.service.CreateVolume(ctx, request)
}

// settle ends provisioning. Once there is a PersistentVolume its reclaim policy decides; without one, nobody has
// ever seen the volume, and it is deleted however far it had come.
func (s *session) settle(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	name := volumeName(claim)
	if claim.Spec.VolumeName != name {
		err := s.api.Get(ctx, client.ObjectKey{Name: name}, &corev1.PersistentVolume{})
		if apierrors.IsNotFound(err) {
			if err = s.confirm(ctx, claim); err == nil {
				_, err = s.service.DeleteVolume(ctx, &spec.DeleteVolumeRequest{VolumeId: csi.VolumeHandle(s.cluster, name)})
			}
		}
		if err != nil {
			return err
		}
	}
	return s.letGo(ctx, claim, provisioningFinalizer)
}

// persistentVolume refers to no Secret, whatever the class says.
func persistentVolume(claim *corev1.PersistentVolumeClaim, class *storagev1.StorageClass, made *spec.Volume) *corev1.PersistentVolume {
	source := &corev1.CSIPersistentVolumeSource{Driver: csi.DriverName, VolumeHandle: made.GetVolumeId(), VolumeAttributes: made.GetVolumeContext()}
	if !isBlock(claim.Spec.VolumeMode) {
		source.FSType = class.Parameters[fsTypeParameter]
	}
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{
			Name: volumeName(claim), Annotations: map[string]string{provisionedByAnnotation: csi.DriverName}, Finalizers: []string{volumeFinalizer},
		},
		Spec: corev1.PersistentVolumeSpec{
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: source},
			ClaimRef:               &corev1.ObjectReference{APIVersion: "v1", Kind: string(claims), Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			Capacity:               storage(made.GetCapacityBytes()),
			AccessModes:            claim.Spec.AccessModes,
			VolumeMode:             claim.Spec.VolumeMode,
			StorageClassName:       class.Name,
			MountOptions:           class.MountOptions,
			NodeAffinity:           affinity(made.GetAccessibleTopology()),

			PersistentVolumeReclaimPolicy: ptr.Deref(class.ReclaimPolicy, corev1.PersistentVolumeReclaimDelete),
		},
	}
}

func storage(bytes int64) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceStorage: *resource.NewQuantity(bytes, resource.BinarySI)}
}

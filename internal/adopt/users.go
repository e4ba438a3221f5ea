package adopt

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
)

// users is whatever in the workload cluster could have a disk attached or deleted.
type users struct {
	pods        []corev1.Pod
	attachments []storagev1.VolumeAttachment
}

func (p *volumePlanner) readUsers(ctx context.Context) (users, error) {
	pods, err := p.livePods(ctx)
	if err != nil {
		return users{}, err
	}
	var attachments storagev1.VolumeAttachmentList
	err = p.workload.List(ctx, &attachments)
	return users{pods, attachments.Items}, err
}

// none says who could still act on an old volume.
func (u users) none(pv *corev1.PersistentVolume) error {
	for i := range u.pods {
		pod, claim := &u.pods[i], pv.Spec.ClaimRef
		if claim != nil && pod.Namespace == claim.Namespace && slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool {
			return v.PersistentVolumeClaim != nil && v.PersistentVolumeClaim.ClaimName == claim.Name || v.Ephemeral != nil && pod.Name+"-"+v.Name == claim.Name
		}) {
			return fmt.Errorf("pod %s/%s uses it; scale that workload to zero, while proxmox-csi still runs to detach it", pod.Namespace, pod.Name)
		}
	}
	for i := range u.attachments {
		if spec := u.attachments[i].Spec; spec.Source.PersistentVolumeName != nil && *spec.Source.PersistentVolumeName == pv.Name {
			return fmt.Errorf("it is still attached to Node %s; let proxmox-csi run until VolumeAttachment %s is gone", spec.NodeName, u.attachments[i].Name)
		}
	}
	if pod := podOf(u.pods, oldDriverImage); pod != "" {
		return fmt.Errorf("proxmox-csi's controller runs in pod %s, and could attach or delete the disk meanwhile; scale it to zero", pod)
	}
	return nil
}

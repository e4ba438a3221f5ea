package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/proxmox"
)

const (
	claimName             = "data"
	firstSize, secondSize = "1Gi", "2Gi"
	nudgeInterval         = 3 * time.Second
)

func inCluster(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name}
}

func claimOf(size string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{ObjectMeta: inCluster(claimName), Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse(size)}},
	}}
}

// checkAttach has a claim of the default class bound, and finds its disk in the first worker's VM.
func (r *run) checkAttach(ctx context.Context) error {
	if err := cmp.Or(r.cluster.Create(ctx, claimOf(firstSize)), r.cluster.Create(ctx, r.writer())); err != nil {
		return err
	}
	return r.awaitVolume(ctx, func() error { return r.attachedTo(ctx, r.workers[0]) })
}

// awaitVolume prefers a fault that Moorage reports to the mere fact that something has not happened.
func (r *run) awaitVolume(ctx context.Context, look func() error) error {
	return r.await(ctx, func() error {
		if err := look(); err != nil {
			return cmp.Or(r.fault(ctx), err)
		}
		return nil
	})
}

// volume follows the claim to its disk.
func (r *run) volume(ctx context.Context) (*corev1.PersistentVolume, *v1alpha1.Holder, error) {
	claim, bound, entry := claimOf(firstSize), &corev1.PersistentVolume{}, &v1alpha1.ProxmoxVolume{}
	if err := r.cluster.Get(ctx, client.ObjectKeyFromObject(claim), claim); err != nil {
		return nil, nil, err
	}
	if claim.Status.Phase != corev1.ClaimBound {
		return nil, nil, r.withWarning(ctx, errors.New("the claim is not bound"), claimName, writerName)
	}
	if err := r.cluster.Get(ctx, client.ObjectKey{Name: claim.Spec.VolumeName}, bound); err != nil {
		return nil, nil, err
	}
	if bound.Spec.CSI == nil {
		return nil, nil, errors.New("the claim's volume is no CSI volume")
	}
	if err := r.Client.Get(ctx, client.ObjectKey{Namespace: r.Tenant.Name, Name: bound.Spec.CSI.VolumeHandle}, entry); err != nil {
		return nil, nil, err
	}
	if entry.Spec.Holder == nil || entry.Spec.Holder.Disk == "" {
		return nil, nil, errors.New("the volume has no disk")
	}
	r.holder = entry.Spec.Holder
	return bound, r.holder, nil
}

// attachedTo requires that Kubernetes and Proxmox both have the volume on this worker, and on no other.
func (r *run) attachedTo(ctx context.Context, target worker) error {
	bound, holder, err := r.volume(ctx)
	if err != nil {
		return err
	}
	var attachments storagev1.VolumeAttachmentList
	if err := r.cluster.List(ctx, &attachments); err != nil {
		return err
	}
	if !slices.ContainsFunc(attachments.Items, func(a storagev1.VolumeAttachment) bool {
		return a.Status.Attached && a.Spec.NodeName == target.node.Name && *a.Spec.Source.PersistentVolumeName == bound.Name
	}) {
		return fmt.Errorf("the volume is not attached to %s", target.node.Name)
	}
	s, err := r.site(ctx)
	if err != nil {
		return err
	}
	for _, w := range r.workers {
		config, err := s.Auditor.Config(ctx, w.vm())
		if err != nil {
			return err
		}
		has := slices.ContainsFunc(slices.Collect(maps.Values(config)), func(drive string) bool { return proxmox.DiskOf(drive) == holder.Disk })
		if wanted := w.node.Name == target.node.Name; has && !wanted {
			return fmt.Errorf("VM %d has the disk %s, which Kubernetes has on %s", w.vm().ID, holder.Disk, target.node.Name)
		} else if wanted && !has {
			return fmt.Errorf("VM %d lacks the disk %s, which Kubernetes has on it", w.vm().ID, holder.Disk)
		}
	}
	return nil
}

// checkGrow enlarges the claim while it is attached, and asks the storage for the disk's size.
func (r *run) checkGrow(ctx context.Context) error {
	if err := r.cluster.Patch(ctx, claimOf(secondSize), client.MergeFrom(claimOf(firstSize))); err != nil {
		return err
	}
	want := resource.MustParse(secondSize)
	return r.awaitVolume(ctx, func() error {
		bound, holder, err := r.volume(ctx)
		if err != nil {
			return err
		}
		if size := bound.Spec.Capacity.Storage(); size.Cmp(want) < 0 {
			return fmt.Errorf("the volume has %s, not %s", size, secondSize)
		}
		disk, err := r.disk(ctx, holder)
		if err == nil && int64(disk.Size) < want.Value() {
			err = fmt.Errorf("the disk %s has %d bytes, not %s", holder.Disk, disk.Size, secondSize)
		}
		return err
	})
}

// disk returns a holder's as its storage lists it, or the zero value.
func (r *run) disk(ctx context.Context, holder *v1alpha1.Holder) (proxmox.Volume, error) {
	s, err := r.site(ctx)
	if err != nil {
		return proxmox.Volume{}, err
	}
	disks, err := s.Operator.Volumes(ctx, holder.Host, proxmox.DiskStorage(holder.Disk))
	if i := slices.IndexFunc(disks, func(d proxmox.Volume) bool { return d.ID == holder.Disk }); i >= 0 {
		return disks[i], nil
	}
	return proxmox.Volume{}, err
}

// checkFileSystemGrow waits for the kubelet to raise the claim's capacity under the writer, and then measures in a pod.
func (r *run) checkFileSystemGrow(ctx context.Context) error {
	err := r.await(ctx, func() error {
		claim := claimOf(firstSize)
		err := r.cluster.Get(ctx, client.ObjectKeyFromObject(claim), claim)
		size := claim.Status.Capacity.Storage()
		if err != nil || size.Cmp(resource.MustParse(secondSize)) >= 0 {
			return err
		}
		// A kubelet looks at a pod's claims when the pod changes, and otherwise only every minute or so.
		nudge := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, scratchLabel, time.Now().Truncate(nudgeInterval).Format(time.RFC3339))
		if err := r.cluster.Patch(ctx, r.writer(), client.RawPatch(types.MergePatchType, nudge)); err != nil {
			return err
		}
		return r.withWarning(ctx, fmt.Errorf("the claim has %s, not %s", size, secondSize), writerName)
	})
	if err != nil {
		return err
	}
	return r.startPod(ctx, r.measurer())
}

// checkMove gives the claim to a pod on the other worker.
func (r *run) checkMove(ctx context.Context) error {
	if err := r.deleteInCluster(ctx, r.writer(), r.measurer()); err != nil {
		return err
	}
	if err := r.cluster.Create(ctx, r.reader()); err != nil {
		return err
	}
	return r.awaitVolume(ctx, func() error { return r.attachedTo(ctx, r.workers[1]) })
}

// checkDelete deletes the claim, which must free its disk and its holder.
func (r *run) checkDelete(ctx context.Context) error {
	if err := r.deleteInCluster(ctx, r.writer(), r.measurer(), r.reader(), claimOf(firstSize)); err != nil {
		return err
	}
	return r.awaitVolume(ctx, func() error {
		s, err := r.site(ctx)
		if err != nil {
			return err
		}
		if free, err := s.Auditor.VMIDFree(ctx, int(r.holder.VMID)); err != nil || !free {
			return cmp.Or(err, fmt.Errorf("the holder VM %d is still there", r.holder.VMID))
		}
		disk, err := r.disk(ctx, r.holder)
		if disk.ID != "" {
			err = fmt.Errorf("the disk %s is still there", disk.ID)
		}
		return err
	})
}

func (r *run) deleteInCluster(ctx context.Context, objects ...client.Object) error {
	return r.await(ctx, func() error {
		var left error
		for _, object := range objects {
			if err := r.cluster.Delete(ctx, object); !apierrors.IsNotFound(err) {
				left = cmp.Or(left, err, fmt.Errorf("%s is still being deleted", object.GetName()))
			}
		}
		return left
	})
}

package scale

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"

	"moorage.dev/moorage/internal/csi"
	"moorage.dev/moorage/internal/sim"
)

// makeVolumes asks for a claim on each Node at once, and returns when all are attached. It plays the scheduler and the
// attach controller, so it needs no pods. A claim has the name of its Node.
func (c *clusters) makeVolumes(ctx context.Context) error {
	var attached atomic.Int64
	factory := informers.NewSharedInformerFactory(c.api, 0)
	err := errors.Join(
		onceEach(ctx, c.run, factory.Core().V1().PersistentVolumeClaims().Informer(),
			func(claim *corev1.PersistentVolumeClaim) bool { return claim.Status.Phase == corev1.ClaimBound }, c.attach),
		onceEach(ctx, c.run, factory.Storage().V1().VolumeAttachments().Informer(),
			func(a *storagev1.VolumeAttachment) bool { return a.Status.Attached },
			func(context.Context, *storagev1.VolumeAttachment) error { attached.Add(1); return nil }))
	if err != nil {
		return err
	}
	factory.Start(ctx.Done())
	// A claim that comes before the default class waits for the binder's next round.
	err = c.await(ctx, "storage classes exist", 1, func() (int, error) {
		classes, err := c.api.StorageV1().StorageClasses().List(ctx, metav1.ListOptions{})
		return len(classes.Items), err
	})
	if err != nil {
		return err
	}
	nodes, err := c.api.StorageV1().CSINodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(parallelWrites)
	for _, node := range nodes.Items {
		group.Go(func() error { return c.claim(ctx, node.Labels[memberLabel], node.Name) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return c.await(ctx, "volumes are attached", c.size.Machines, func() (int, error) { return int(attached.Load()), nil })
}

func (c *clusters) claim(ctx context.Context, cluster, node string) error {
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: member(cluster, node), Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
	}}
	claim.Annotations = map[string]string{"volume.kubernetes.io/selected-node": node}
	_, err := c.api.CoreV1().PersistentVolumeClaims(metav1.NamespaceDefault).Create(ctx, claim, metav1.CreateOptions{})
	return err
}

func (c *clusters) attach(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	_, err := c.api.StorageV1().VolumeAttachments().Create(ctx, &storagev1.VolumeAttachment{
		ObjectMeta: member(claim.Labels[memberLabel], claim.Name),
		Spec: storagev1.VolumeAttachmentSpec{
			Attacher: csi.DriverName, NodeName: claim.Name, Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: &claim.Spec.VolumeName},
		},
	}, metav1.CreateOptions{})
	return err
}

// hasVolume goes by the WWN, which a machine's own disks lack.
func hasVolume(guest sim.Guest) bool {
	for _, value := range guest.Config {
		if strings.Contains(value, ",wwn=") {
			return true
		}
	}
	return false
}

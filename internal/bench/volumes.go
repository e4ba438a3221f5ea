package bench

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"

	"moorage.dev/moorage/internal/csi"
	"moorage.dev/moorage/internal/sim"
)

const (
	namespace      = metav1.NamespaceDefault
	parallelWrites = 8
)

// Volumes asks a cluster for claims of its default class, each with a pod, and returns once all are bound and attached.
func Volumes(ctx context.Context, proxmox *sim.Server, cluster kubernetes.Interface, count int) (Run, error) {
	if err := awaitDriver(ctx, cluster); err != nil {
		return Run{}, fmt.Errorf("waiting for the cluster's storage class and node plugins: %w", err)
	}
	run := Run{Volumes: count, Workers: map[int]bool{}}
	for vmid, guest := range proxmox.Snapshot().Guests {
		run.Workers[vmid] = guest.Running
	}
	attachments, err := cluster.StorageV1().VolumeAttachments().Watch(ctx, metav1.ListOptions{})
	if err != nil {
		return Run{}, err
	}
	defer attachments.Stop()

	proxmox.ResetCalls()
	began := time.Now()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(1 + parallelWrites)
	// Kubernetes asks for an attachment only once its claim is bound.
	group.Go(func() error { return awaitAttached(ctx, attachments, count) })
	for i := range count {
		group.Go(func() error { return request(ctx, cluster, fmt.Sprint("bench-", i)) })
	}
	err = group.Wait()
	run.Took, run.Calls = time.Since(began), proxmox.Calls()
	return run, err
}

func awaitDriver(ctx context.Context, cluster kubernetes.Interface) error {
	return wait.PollUntilContextCancel(ctx, time.Second/4, true, func(ctx context.Context) (bool, error) {
		classes, err := cluster.StorageV1().StorageClasses().List(ctx, metav1.ListOptions{})
		if err != nil {
			return false, err
		}
		nodes, err := cluster.StorageV1().CSINodes().List(ctx, metav1.ListOptions{})
		if err != nil {
			return false, err
		}
		_, err = cluster.CoreV1().ServiceAccounts(namespace).Get(ctx, "default", metav1.GetOptions{})
		ready := err == nil && len(classes.Items) > 0 && len(nodes.Items) > 0
		for _, node := range nodes.Items {
			ready = ready && len(node.Spec.Drivers) > 0 && node.Spec.Drivers[0].Name == csi.DriverName
		}
		return ready, nil
	})
}

func request(ctx context.Context, cluster kubernetes.Interface, name string) error {
	meta := metav1.ObjectMeta{Name: name}
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: meta, Spec: corev1.PersistentVolumeClaimSpec{
		AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
		Resources:   corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}},
	}}
	if _, err := cluster.CoreV1().PersistentVolumeClaims(namespace).Create(ctx, claim, metav1.CreateOptions{}); err != nil {
		return err
	}
	_, err := cluster.CoreV1().Pods(namespace).Create(ctx, &corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{
		Containers: []corev1.Container{{Name: "user", Image: "never.invalid/pulled", VolumeMounts: []corev1.VolumeMount{{Name: "data", MountPath: "/data"}}}},
		Volumes:    []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: name}}}},
	}}, metav1.CreateOptions{})
	return err
}

func awaitAttached(ctx context.Context, attachments watch.Interface, count int) error {
	attached := map[string]bool{}
	for len(attached) < count {
		select {
		case <-ctx.Done():
			return fmt.Errorf("%d of %d volumes are attached: %w", len(attached), count, ctx.Err())
		case event := <-attachments.ResultChan():
			attachment, ok := event.Object.(*storagev1.VolumeAttachment)
			if !ok {
				return fmt.Errorf("%d of %d volumes are attached, and the watch on them ended", len(attached), count)
			}
			if attachment.Status.Attached {
				attached[attachment.Name] = true
			}
		}
	}
	return nil
}

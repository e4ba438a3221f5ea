package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"moorage.dev/moorage/examples"
	"moorage.dev/moorage/internal/poll"
	"moorage.dev/moorage/internal/progress"
)

// makeDemoVolume does what a tenant would with kubectl, and describes the result.
func (a *app) makeDemoVolume(ctx context.Context, timeout time.Duration) (result string, err error) {
	claim, pod := &corev1.PersistentVolumeClaim{}, &corev1.Pod{}
	first, second, _ := strings.Cut(examples.DemoVolume, "\n---\n")
	must(yaml.UnmarshalStrict([]byte(first), claim))
	must(yaml.UnmarshalStrict([]byte(second), pod))
	config, err := a.demoConfig(ctx)
	if err != nil {
		return "", err
	}
	cluster, err := client.New(config, client.Options{})
	if err != nil {
		return "", err
	}
	err = progress.Step(a.errOut, "Attaching a volume to a worker", func(report func(string)) error {
		// Kubernetes gives a claim the default class also if that comes later.
		for _, obj := range []client.Object{claim, pod} {
			if err := cluster.Create(ctx, obj); err != nil {
				return err
			}
		}
		state := "waiting for the claim to be bound"
		err := poll.Until(ctx, timeout, func() (bool, error) {
			var attachments storagev1.VolumeAttachmentList
			if err := cluster.List(ctx, &attachments); err != nil || len(attachments.Items) == 0 {
				report(state)
				return false, err
			}
			attachment, volume := attachments.Items[0], &corev1.PersistentVolume{}
			if !attachment.Status.Attached {
				state = ptr.Deref(attachment.Status.AttachError, storagev1.VolumeError{Message: "waiting for the disk to be attached"}).Message
				report(state)
				return false, nil
			}
			if err := cluster.Get(ctx, client.ObjectKey{Name: *attachment.Spec.Source.PersistentVolumeName}, volume); err != nil {
				return false, err
			}
			result = fmt.Sprintf("Claim %s is bound to volume %s, a %s disk that is attached to %s.",
				client.ObjectKeyFromObject(claim), volume.Spec.CSI.VolumeHandle, volume.Spec.Capacity.Storage(), attachment.Spec.NodeName)
			return true, nil
		})
		if err != nil {
			return fmt.Errorf("claim %s: %w: %s", claim.Name, err, state)
		}
		return nil
	})
	return result, err
}

// demoConfig reaches the demo's cluster.
func (a *app) demoConfig(ctx context.Context) (*rest.Config, error) {
	kubeconfig, err := a.clusterKubeconfig(ctx, kubeconfigOptions{namespace: demoName, cluster: demoName})
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.RESTConfigFromKubeConfig(kubeconfig)
	if err != nil {
		return nil, err
	}
	config.QPS = -1
	return config, nil
}

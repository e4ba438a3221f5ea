package talosguest

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// What `moorage csi-node` tells a kubelet.
const (
	csiDriver   = "csi.moorage.dev"
	attachLimit = 24
)

// reportInterval gathers changes into one update of the Node, as a kubelet does every ten seconds.
const reportInterval = 4 * time.Second

// followVolumes tells Kubernetes what a kubelet would about volumes: that the node plugin is here, once its pod is, and
// which volumes the node's pods hold. The guest runs neither, so it mounts nothing and grows no file system.
func (k kubelet) followVolumes(ctx context.Context, node *corev1.Node) {
	pods, here := k.api.core.Pods(metav1.NamespaceAll), "spec.nodeName="+node.Name
	handles := map[types.UID][]corev1.UniqueVolumeName{}
	var reported time.Time
	report := func(pod *corev1.Pod, deleted bool) error {
		_, known := handles[pod.UID]
		if isNodePlugin(pod) {
			if err := k.registerPlugin(ctx, node); err != nil {
				return err
			}
		} else if len(claimsOf(pod)) == 0 || known != deleted && !reported.IsZero() {
			return nil
		}
		sleep(ctx, time.Until(reported.Add(reportInterval)))
		reported = time.Time{}
		list, err := pods.List(ctx, metav1.ListOptions{FieldSelector: here})
		if err != nil {
			return err
		}
		var inUse []corev1.UniqueVolumeName
		current := map[types.UID][]corev1.UniqueVolumeName{}
		for _, pod := range list.Items {
			names, known := handles[pod.UID]
			if !known {
				if names, err = k.volumesOf(ctx, &pod); err != nil {
					return err
				}
			}
			current[pod.UID], inUse = names, append(inUse, names...)
		}
		handles = current
		slices.Sort(inUse)
		patch, err := json.Marshal(map[string]map[string]any{"status": {"volumesInUse": slices.Compact(inUse)}})
		if err == nil {
			_, err = k.api.core.Nodes().Patch(ctx, node.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
		}
		if err == nil {
			reported = time.Now()
		}
		return err
	}
	keepWatching(ctx, k.console, "following volumes", pods, here, report)
}

func isNodePlugin(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return len(c.Args) > 0 && c.Args[0] == "csi-node" })
}

func claimsOf(pod *corev1.Pod) (names []string) {
	for _, volume := range pod.Spec.Volumes {
		switch {
		case volume.PersistentVolumeClaim != nil:
			names = append(names, volume.PersistentVolumeClaim.ClaimName)
		case volume.Ephemeral != nil:
			names = append(names, pod.Name+"-"+volume.Name)
		}
	}
	return names
}

func (k kubelet) volumesOf(ctx context.Context, pod *corev1.Pod) (names []corev1.UniqueVolumeName, err error) {
	for _, name := range claimsOf(pod) {
		claim, err := k.api.core.PersistentVolumeClaims(pod.Namespace).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		volume, err := k.api.core.PersistentVolumes().Get(ctx, claim.Spec.VolumeName, metav1.GetOptions{})
		if err != nil {
			return nil, err
		}
		if source := volume.Spec.CSI; source != nil {
			names = append(names, corev1.UniqueVolumeName("kubernetes.io/csi/"+source.Driver+"^"+source.VolumeHandle))
		}
	}
	return names, nil
}

func (k kubelet) registerPlugin(ctx context.Context, node *corev1.Node) error {
	_, err := k.api.csiNodes.Create(ctx, &storagev1.CSINode{
		ObjectMeta: metav1.ObjectMeta{Name: node.Name, OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID}}},
		Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{{
			Name: csiDriver, NodeID: k.node.Status.NodeInfo.SystemUUID, Allocatable: &storagev1.VolumeNodeResources{Count: new(int32(attachLimit))},
		}}},
	}, metav1.CreateOptions{})
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

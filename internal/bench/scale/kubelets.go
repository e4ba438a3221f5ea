package scale

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/apps"
	"moorage.dev/moorage/internal/csi"
)

// imagesPerNode is the most that a kubelet reports. They are the bulk of a Node that has been in use.
const imagesPerNode = 50

// playKubelets registers a Ready Node, with its node plugin, for each machine whose VM has started.
func (c *clusters) playKubelets(ctx context.Context) error {
	machines, err := c.cache.GetInformer(ctx, &v1alpha1.ProxmoxMachine{})
	if err != nil {
		return err
	}
	started := func(machine *v1alpha1.ProxmoxMachine) bool { return machine.Spec.ProviderID != "" }
	return onceEach(ctx, c.run, machines, started, func(ctx context.Context, machine *v1alpha1.ProxmoxMachine) error {
		names := member(machine.Labels[apps.ClusterLabel], machine.Name)
		plugin := &storagev1.CSINode{ObjectMeta: names, Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{{Name: csi.DriverName, NodeID: machine.Spec.ID}}}}
		if _, err := c.api.StorageV1().CSINodes().Create(ctx, plugin, metav1.CreateOptions{}); err != nil {
			return err
		}
		_, err := c.api.CoreV1().Nodes().Create(ctx, newNode(names, machine.Spec.ID), metav1.CreateOptions{})
		return err
	})
}

func newNode(names metav1.ObjectMeta, uuid string) *corev1.Node {
	node := &corev1.Node{ObjectMeta: names}
	node.Spec.Taints = []corev1.Taint{{Key: "node.cloudprovider.kubernetes.io/uninitialized", Value: "true", Effect: corev1.TaintEffectNoSchedule}}
	status := &node.Status
	status.NodeInfo = corev1.NodeSystemInfo{SystemUUID: uuid, OperatingSystem: "linux", Architecture: "amd64"}
	status.Capacity = corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("1"), corev1.ResourceMemory: resource.MustParse("4Gi"), corev1.ResourcePods: resource.MustParse("110"),
	}
	status.Conditions = []corev1.NodeCondition{
		{Type: corev1.NodeMemoryPressure, Status: corev1.ConditionFalse}, {Type: corev1.NodeDiskPressure, Status: corev1.ConditionFalse},
		{Type: corev1.NodePIDPressure, Status: corev1.ConditionFalse}, {Type: corev1.NodeReady, Status: corev1.ConditionTrue},
	}
	for i := range imagesPerNode {
		image := fmt.Sprint("never.invalid/project/image-", i)
		status.Images = append(status.Images, corev1.ContainerImage{Names: []string{fmt.Sprintf("%s@sha256:%064x", image, i), image + ":v1.0.0"}})
	}
	return node
}

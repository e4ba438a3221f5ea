package adopt

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const pageSize = 500

// livePods returns the workload cluster's pods that have not ended.
func (p *planner) livePods(ctx context.Context, options ...client.ListOption) ([]corev1.Pod, error) {
	var pods []corev1.Pod
	for next, more := "", true; more; more = next != "" {
		var page corev1.PodList
		if err := p.workload.List(ctx, &page, append(options, client.Limit(pageSize), client.Continue(next))...); err != nil {
			return nil, fmt.Errorf("the pods of cluster %s: %w", p.cluster.Name, err)
		}
		pods, next = append(pods, page.Items...), page.Continue
	}
	return slices.DeleteFunc(pods, func(pod corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
	}), nil
}

// podOf returns the namespace and name of a pod that runs one of these images, from any registry, or nothing.
func podOf(pods []corev1.Pod, images ...string) string {
	for i := range pods {
		for _, container := range pods[i].Spec.Containers {
			if slices.ContainsFunc(images, func(image string) bool { return strings.Contains(container.Image, image) }) {
				return client.ObjectKeyFromObject(&pods[i]).String()
			}
		}
	}
	return ""
}

package acceptance

import corev1 "k8s.io/api/core/v1"

// management starts a kubectl command for the management API.
const management = `kubectl --kubeconfig "$MOORAGE_STATE/kubeconfig" `

func blog(pool string) string {
	return `apiVersion: apps.cozystack.io/v1alpha1
kind: Kubernetes
metadata: {name: blog, namespace: tenant-acme}
---
apiVersion: apps.cozystack.io/v1alpha1
kind: KubernetesNodes
metadata: {name: blog-md0, namespace: tenant-acme}
spec: {cluster: blog, ` + pool + "}\n"
}

func names(nodes []corev1.Node) []string {
	var all []string
	for _, node := range nodes {
		all = append(all, node.Name)
	}
	return all
}

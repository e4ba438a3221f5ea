package rig

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

// ReadyNodes returns a cluster's Nodes as kubectl sees them, and requires each to be Ready and initialised.
func (s *Shell) ReadyNodes(cluster string) []corev1.Node {
	s.T.Helper()
	var nodes corev1.NodeList
	output := s.Run(fmt.Sprintf("moorage kubeconfig %s > %[1]s.kubeconfig; kubectl --kubeconfig %[1]s.kubeconfig get nodes -o json", cluster))
	require.NoError(s.T, json.Unmarshal([]byte(output), &nodes))
	for _, node := range nodes.Items {
		assert.True(s.T, slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		}), "%s is Ready", node.Name)
		assert.Equal(s.T, "proxmox://"+node.Status.NodeInfo.SystemUUID, node.Spec.ProviderID)
		for _, label := range []string{corev1.LabelTopologyRegion, corev1.LabelTopologyZone, corev1.LabelInstanceTypeStable} {
			assert.NotEmpty(s.T, node.Labels[label], "%s of %s", label, node.Name)
		}
		for _, taint := range node.Spec.Taints {
			assert.NotEqual(s.T, "node.cloudprovider.kubernetes.io/uninitialized", taint.Key)
		}
	}
	return nodes.Items
}

package clusterapi

import (
	"context"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// playCluster gives the cluster main an API server, in which each running VM registers a Node that falls silent with it.
// A Node names only its SMBIOS UUID, so it takes Moorage's cloud controller to tie it to its Machine.
func (s *scene) playCluster() {
	kubeconfig, err := os.ReadFile(s.second.State.Kubeconfig())
	require.NoError(s.T, err)
	secret := &corev1.Secret{ObjectMeta: s.Named(mainCluster + "-kubeconfig"), Data: map[string][]byte{"value": kubeconfig}}
	secret.Labels = map[string]string{clusterv1.ClusterNameLabel: mainCluster}
	s.Create(secret)

	var playing sync.WaitGroup
	s.T.Cleanup(playing.Wait)
	registered := map[int]*corev1.Node{}
	playing.Go(func() {
		wait.UntilWithContext(s.T.Context(), func(ctx context.Context) { s.playKubelets(ctx, registered) }, 100*time.Millisecond)
	})
}

// playKubelets leaves a failed write to the next round.
func (s *scene) playKubelets(ctx context.Context, registered map[int]*corev1.Node) {
	vms := s.vms()
	for vmid, vm := range vms {
		if !vm.Running || registered[vmid] != nil {
			continue
		}
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: s.Name + "-" + vm.Config["name"]}}
		_, uuid, _ := strings.Cut(vm.Config["smbios1"], "uuid=")
		node.Status.NodeInfo.SystemUUID, _, _ = strings.Cut(uuid, ",")
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		for _, pressure := range []corev1.NodeConditionType{corev1.NodeMemoryPressure, corev1.NodeDiskPressure, corev1.NodePIDPressure} {
			node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{Type: pressure, Status: corev1.ConditionFalse})
		}
		if s.second.Client.Create(ctx, node) == nil {
			registered[vmid] = node
		}
	}
	for vmid, node := range registered {
		if vms[vmid].Running {
			continue
		}
		silent := `{"status":{"conditions":[{"type":"Ready","status":"Unknown","lastTransitionTime":"` + time.Now().UTC().Format(time.RFC3339) + `"}]}}`
		if client.IgnoreNotFound(s.second.Client.Status().Patch(ctx, node, client.RawPatch(types.StrategicMergePatchType, []byte(silent)))) == nil {
			delete(registered, vmid)
		}
	}
}

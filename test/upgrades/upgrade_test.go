package upgrades

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/discovery"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/kubebin"
	"moorage.dev/moorage/internal/talos"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
)

// upgrade moves Kubernetes and Talos up in one edit, under two databases with local volumes and a disruption budget.
func (s *shop) upgrade(t *testing.T) {
	defer runPods(t, s.api)()
	handles := map[string]string{}
	for _, storage := range []string{onlyOnPVE1, everywhere} {
		handles[storage] = startDatabase(t, s.api, storage)
		s.WriteDisk(s.volume(handles[storage]).Holder, "orders on "+storage)
	}
	require.Equal(t, "pve2", s.volume(handles[everywhere]).Holder.Host)
	budget := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: "db"},
		Spec:       policyv1.PodDisruptionBudgetSpec{MinAvailable: new(intstr.FromInt32(2)), Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "db"}}},
	}
	require.NoError(t, s.api.Create(t.Context(), budget))

	// The hardest case: the only node that reaches one volume goes first, and its host is now the least attractive.
	pinned := awaitDatabase(t, s.api, onlyOnPVE1)
	first := &clusterv1.Machine{ObjectMeta: s.Named(pinned.Spec.NodeName)}
	unmarked := first.DeepCopy()
	first.Annotations = map[string]string{clusterv1.DeleteMachineAnnotation: ""}
	require.NoError(t, s.Env.Client.Patch(t.Context(), first, client.MergeFrom(unmarked)))
	s.Foreign(func() { s.RunVM("pve1", 100, "memory", "65536", "cores", "16") })
	edit(t, s.Env.Client, s.tenant, "hosts: [pve1, pve2, pve3]")
	s.Sim.ResetCalls()

	t.Log("The control plane moves first. A budget that allows no disruption then holds the first drain, and is named.")
	edit(t, s.Env.Client, s.cluster, fmt.Sprintf("version: %s, talos: {version: %s}", kubebin.DefaultVersion, talos.DefaultVersion))
	s.Shows(s.cluster, "DrainBlocked", first.Name, "Pod default/"+pinned.Name, "disruption budget db")
	server, err := discovery.NewDiscoveryClientForConfigOrDie(s.config).ServerVersion()
	require.NoError(t, err)
	assert.Contains(t, server.GitVersion, kubebin.DefaultVersion+".")
	s.awaitNodes(2, oldKubernetes, oldTalos)
	assert.Equal(t, pinned.UID, awaitDatabase(t, s.api, onlyOnPVE1).UID)

	t.Log("With one disruption allowed, the nodes are replaced in turn.")
	edit(t, s.api, budget, "minAvailable: 1")
	testkit.Eventually(t, func() error {
		if err := s.Read(first); err != nil {
			return client.IgnoreNotFound(err)
		}
		return fmt.Errorf("machine %s is still there: %w", first.Name, s.Ready(s.pool))
	})
	awaitDatabase(t, s.api, onlyOnPVE1)
	s.awaitNodes(2, kubebin.DefaultVersion, talos.DefaultVersion)
	s.AwaitReady(s.pool, s.cluster)
	for storage, handle := range handles {
		pod, volume := awaitDatabase(t, s.api, storage), s.volume(handle)
		require.NotNil(t, volume.Attachment)
		assert.Equal(t, pod.Spec.NodeName, volume.Attachment.Machine)
		s.DiskHolds(volume.Holder, "orders on "+storage)
	}
	assert.NoError(t, s.NoIncident())
	assert.Equal(t, []string{"destroy", "clone", "destroy", "clone"}, s.workersMadeAndDestroyed(handles), "never more than the quota, and each machine once")

	t.Log("The old release's templates go.")
	awaitCollected(s.Lab, s.oldImage, "Collected")
	for _, guest := range s.Sim.Snapshot().Guests {
		assert.NotContains(t, guest.Config["name"], s.oldImage.Name)
	}
}

func (s *shop) workersMadeAndDestroyed(handles map[string]string) (steps []string) {
	holders := map[int]bool{}
	for _, handle := range handles {
		holders[int(s.volume(handle).Holder.VMID)] = true
	}
	for _, call := range s.Sim.Calls() {
		switch vmid := lab.Target(call); {
		case call.Status != http.StatusOK || vmid < lab.FirstVMID || vmid > lab.LastVMID || holders[vmid]:
		case strings.HasSuffix(call.Path, "/clone"):
			steps = append(steps, "clone")
		case call.Method == http.MethodDelete && strings.HasSuffix(call.Path, fmt.Sprint("/qemu/", vmid)):
			steps = append(steps, "destroy")
		}
	}
	return steps
}

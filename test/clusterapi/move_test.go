package clusterapi

import (
	"maps"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/cli"
	"moorage.dev/moorage/internal/handover"
	"moorage.dev/moorage/internal/site"
	"moorage.dev/moorage/test/lab"
)

const workerReplicas = "/spec/topology/workers/machineDeployments/0/replicas"

func testClassAndMove(s *scene) {
	cluster := &clusterv1.Cluster{ObjectMeta: s.Named(mainCluster)}
	worker := testClusterClass(s, cluster)

	disk := &v1alpha1.ProxmoxVolume{ObjectMeta: s.Named("data")}
	disk.Spec.Cluster, disk.Spec.Storage, disk.Spec.SizeBytes, disk.Spec.Node = mainCluster, "shared", 1<<30, worker.Spec.ID
	s.Create(disk)
	s.await(disk, "attached", func() bool { return disk.Spec.Attachment != nil && disk.Spec.Attachment.State == v1alpha1.Attached })
	s.awaitCondition(disk, v1alpha1.AttachmentCondition, metav1.ConditionTrue)
	s.WriteDisk(disk.Spec.Holder, "kept")
	s.takeVLAN()

	testRefusedHandOvers(s)
	before, addresses, old := s.Sim.Snapshot(), s.addresses(), s.Env
	writes := len(s.Writes())
	testHandOver(s)
	s.clusterctl(nil, "move", "--kubeconfig", old.State.Kubeconfig(), "--to-kubeconfig", s.second.State.Kubeconfig(), "--namespace", s.Name)

	s.T.Log("The old plane lets go of what is left, and Proxmox notices nothing.")
	s.AwaitGone(cluster)
	for _, object := range []client.Object{s.Network("prod", "a"), s.Zone(), s.Tenant(), s.Image(""), s.Site()} {
		s.Delete(object)
		s.AwaitGone(object)
	}

	s.T.Log("The new plane has the same VMs, volume and addresses.")
	s.Env = s.second
	s.awaitMachines(controlPlanes, 1, s.joined)
	s.awaitMachines(workers, 1, s.joined, func(m *v1alpha1.ProxmoxMachine) bool { return m.Spec.ID == worker.Spec.ID })
	disk = &v1alpha1.ProxmoxVolume{ObjectMeta: s.Named(disk.Name)}
	s.AwaitReady(disk)
	s.awaitCondition(disk, v1alpha1.AttachmentCondition, metav1.ConditionTrue)
	s.awaitCondition(cluster, clusterv1.ClusterTopologyReconciledCondition, metav1.ConditionTrue)
	s.awaitEndpoint(cluster, s.address(10))
	assert.Subset(s.T, s.addresses(), addresses)
	assert.Empty(s.T, s.Writes()[writes:])
	assert.Equal(s.T, before, s.Sim.Snapshot())
	s.DiskHolds(disk.Spec.Holder, "kept")

	s.T.Log("It grows the cluster with an address of its own, and destroys all of it in the end.")
	s.set(cluster, workerReplicas, "2")
	both := s.awaitMachines(workers, 2, s.joined)
	assert.Subset(s.T, s.vms(), map[int]any{int(worker.Spec.Placement.VMID): before.Guests[int(worker.Spec.Placement.VMID)]})
	given := slices.Sorted(maps.Values(s.addresses()))
	assert.Len(s.T, slices.Compact(slices.Clone(given)), len(given), "no address is given twice")
	// A KubeadmControlPlane that is deleted beside workers looks again only after 30 s.
	s.set(cluster, workerReplicas, "0")
	for _, m := range both {
		s.AwaitGone(&clusterv1.Machine{ObjectMeta: s.Named(m.Name)})
	}
	s.Delete(cluster)
	s.AwaitGone(cluster)
	assert.Empty(s.T, s.vms())
	assert.NoError(s.T, s.NoIncident())
}

// takeVLAN gives a subnet the VLAN 200, which its zone then no longer offers: only its confirmation keeps it there.
func (s *scene) takeVLAN() {
	zone, subnet := s.Zone("200"), s.Network("prod", "a")
	subnet.Spec = v1alpha1.ProxmoxNetworkSpec{Zone: zone.Name, VPC: "prod", Subnet: "a"}
	subnet.Spec.Addressing = v1alpha1.Addressing{Addresses: []string{"10.0.0.10-10.0.0.20"}, Prefix: 24}
	s.Create(zone, subnet)
	s.AwaitReady(subnet)
	s.patch(zone, `{spec: {vlanRanges: ["201"]}}`)
}

// addresses are by claim.
func (s *scene) addresses() map[string]string {
	var list ipamv1.IPAddressList
	require.NoError(s.T, s.Env.Client.List(s.T.Context(), &list, client.InNamespace(s.Name)))
	addresses := map[string]string{}
	for _, address := range list.Items {
		addresses[address.Spec.ClaimRef.Name] = address.Spec.Address
	}
	return addresses
}

func testRefusedHandOvers(s *scene) {
	ctx, from, to := s.T.Context(), s.Env.Client, s.second.Client
	_, err := handover.Site(ctx, from, from, s.Name)
	assert.ErrorContains(s.T, err, "the target is the plane that has")

	for refusal, obstacle := range map[string]struct {
		in     client.Client
		object client.Object
	}{
		"other objects under these names: Secret": {to, s.TokenSecret(lab.OperatorToken)},
		"still being made or deleted":             {from, &v1alpha1.ProxmoxMachine{ObjectMeta: s.Named("unfinished")}},
		"leave the data of LocalControlPlane": {from, &v1alpha1.LocalControlPlane{
			ObjectMeta: s.Named("hosted"), Spec: v1alpha1.LocalControlPlaneSpec{Version: kubernetesVersion, Address: "127.0.0.1"},
		}},
	} {
		require.NoError(s.T, obstacle.in.Create(ctx, obstacle.object))
		_, err := handover.Site(ctx, from, to, s.Name)
		assert.ErrorContains(s.T, err, refusal)
		require.NoError(s.T, obstacle.in.Delete(ctx, obstacle.object))
	}
	kept := s.Site()
	require.NoError(s.T, s.Read(kept))
	assert.False(s.T, kept.HandedOver())
}

func testHandOver(s *scene) {
	from, to := s.Env.State.Kubeconfig(), s.second.State.Kubeconfig()
	for range 2 {
		var out, log strings.Builder
		require.Zero(s.T, cli.Run(s.T.Context(), []string{"hand-over", s.Name, "--kubeconfig", from, "--to-kubeconfig", to}, strings.NewReader(""), &out, &log), log.String())
		assert.Equal(s.T, site.Command("clusterctl", "move", "--kubeconfig", from, "--to-kubeconfig", to, "--namespace", s.Name)+"\n", out.String())
	}
	s.Shows(s.Site(), "HandedOver")

	s.T.Log("Before any claim or guest has moved, the new plane already knows which addresses and VLANs are taken.")
	taken, old := s.addresses(), s.Env
	s.Env = s.second
	defer func() { s.Env = old }()
	early := &ipamv1.IPAddressClaim{ObjectMeta: s.Named("early")}
	early.Spec.PoolRef = ipamv1.IPPoolReference{APIGroup: v1alpha1.GroupVersion.Group, Kind: "AddressPool", Name: "default"}
	s.Create(early)
	s.AwaitReady(early)
	assert.NotContains(s.T, slices.Collect(maps.Values(taken)), s.addresses()[early.Name])
	subnet := s.Network("prod", "a")
	s.AwaitReady(s.Zone(), subnet)
	assert.EqualValues(s.T, 200, subnet.Status.VLAN)
}

package arrivals

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/adopt"
	"moorage.dev/moorage/internal/convert"
	"moorage.dev/moorage/internal/testkit"
	"moorage.dev/moorage/test/lab"
)

func testAdoption(t *testing.T) {
	w := newWorld(t)
	volumes := w.oldVolumes()
	w.grant()
	t.Log("The VMs are adopted once they are proven.")
	w.refusesUnprovenVMs()
	w.adoptCluster()
	t.Log("The volumes are adopted once nothing uses them.")
	w.refusesVolumesInUse(volumes)
	w.adoptVolumes(volumes)
	unclaimed := w.keepsADiskThroughMishaps()
	t.Log("The cluster is scaled, and then deleted.")
	w.scale()
	w.deleteCluster(volumes[1], unclaimed)
	assert.NoError(t, w.NoIncident())
}

// grant applies the converted infrastructure, which changes nothing for the running cluster.
func (w *world) grant() {
	site := w.Site()
	site.Spec.Region = "dc1"
	w.Create(site)
	converted, _ := moorage(w.T, 0, oldInfrastructure, "convert -f - --storage shared,local-lvm --site "+w.Name+" -n "+w.Name)
	tenant, rest, _ := strings.Cut(converted, "---\n")
	create(w.T, w.management, "", "%s", tenant)
	w.AwaitReady(w.Tenant(), &v1alpha1.AddressPool{ObjectMeta: w.Named("shop")})

	_, errOut := moorage(w.T, 1, "", "adopt cluster shop -n "+w.Name)
	for _, words := range []string{"it is not paused", "there is no ProxmoxCluster shop", "there is no ProxmoxMachineTemplate nodes"} {
		assert.Contains(w.T, errOut, words)
	}
	create(w.T, w.management, w.Name, "%s", rest)
	patch(w.T, w.management, w.cluster, "{spec: {paused: true}}")
	testkit.Eventually(w.T, func() error { _, err := w.planCluster(); return err })
}

func (w *world) planCluster() (*adopt.Plan, error) {
	return adopt.Cluster(w.T.Context(), w.management, client.ObjectKeyFromObject(w.cluster), w.AdminToken())
}

func (w *world) refusesUnprovenVMs() {
	t, vm := w.T, w.vms[1]
	refuses := func(words string, undo func()) {
		t.Helper()
		_, err := w.planCluster()
		assert.ErrorContains(t, err, words)
		undo()
	}
	configure := func(key, value string) (undo func()) {
		was := w.Sim.Snapshot().Guests[vm.vmid].Config[key]
		w.Admin("PUT", vm.path()+"/config", key, value)
		return func() { w.Admin("PUT", vm.path()+"/config", key, was) }
	}
	change := func(c client.Client, object client.Object, format string, value, was any) (undo func()) {
		patch(t, c, object, format, value)
		return func() { patch(t, c, object, format, was) }
	}
	old := w.old("ProxmoxMachine", vm.name)
	refuses(`VM 150 is named "by-hand"`, change(w.management, old, "{spec: {virtualMachineID: %v}}", 150, vm.vmid))
	refuses("has no VM 151", change(w.management, old, "{spec: {virtualMachineID: %v}}", 151, vm.vmid))
	refuses("so it is not the one of provider ID", change(w.management, old, "{spec: {providerID: %q}}", w.vms[0].providerID, vm.providerID))
	refuses("still making, changing or deleting", change(w.management, old, "{status: {taskRef: %v}}", "UPID", "null"))
	refuses("set spec.region", change(w.workload, w.node(vm), "{metadata: {labels: {topology.kubernetes.io/region: %v}}}", "dc2", "dc1"))
	refuses("bears the stamp of another", configure("description", "moorage/1 installation=other kind=ProxmoxMachine name=a"))
	refuses("VLAN 101, where tenant", configure("net0", "virtio,bridge=vmbr1,tag=101"))
	refuses("the old cloud controller", w.pod("ccm", "proxmox-cloud-controller-manager:v0.13.1", ""))
	w.Sim.SetGuestLock(vm.vmid, "backup")
	refuses("is locked (backup)", func() { w.Sim.SetGuestLock(vm.vmid, "") })
	refuses("owns no IPAddressClaim of that address", configure("tags", "ip_net0_198.51.100.12"))
	for _, cluster := range []string{"blog", "shop"} {
		shared := w.oldAddress("of-"+cluster, "198.51.100.12", cluster, "")
		refuses("two pools would give them out", func() { w.Delete(shared[0]); w.Delete(shared[1]) })
	}

	rival := &ipamv1.IPAddressClaim{
		ObjectMeta: w.Named("rival"),
		Spec:       ipamv1.IPAddressClaimSpec{PoolRef: ipamv1.IPPoolReference{APIGroup: v1alpha1.GroupVersion.Group, Kind: "AddressPool", Name: "shop"}},
	}
	w.Create(rival)
	w.AwaitReady(rival)
	refuses("198.51.100.10 has been given to IPAddressClaim", func() { w.Delete(rival); w.AwaitGone(rival) })
}

// oneByOne takes only the first step of each plan, as if every run were interrupted. Each plan must be the rest of the last.
func (w *world) oneByOne(until func(next string) bool, planner func() (*adopt.Plan, error)) {
	w.T.Helper()
	for left := -1; ; {
		plan, err := planner()
		require.NoError(w.T, err)
		if left >= 0 {
			require.Len(w.T, plan.Steps, left)
		}
		if len(plan.Steps) == 0 || until(plan.Steps[0].Summary) {
			return
		}
		require.NoError(w.T, plan.Steps[0].Take(w.T.Context()))
		left = len(plan.Steps) - 1
	}
}

func (w *world) adoptCluster() {
	t, before, machines := w.T, w.Sim.Snapshot(), w.machines(3)
	w.Sim.ResetCalls()
	out, errOut := moorage(t, 0, "", "adopt cluster shop --dry-run -n "+w.Name)
	assert.Contains(t, out, "would stamp VM 103")
	assert.Contains(t, errOut, "VM 103 has scsi2 (shared:9999/vm-9999-left.raw), which is not its own")
	assert.Empty(t, w.Writes())
	again, _ := moorage(t, 0, "", "adopt cluster shop --dry-run -n "+w.Name)
	require.Equal(t, out, again)
	stale, err := w.planCluster()
	require.NoError(t, err)

	w.oneByOne(func(next string) bool { return strings.HasPrefix(next, "create ProxmoxMachine "+w.vms[2].name) }, w.planCluster)
	w.goesOnWithoutTheOldCluster()
	moorage(t, 0, "", "adopt cluster shop -n "+w.Name)
	_, errOut = moorage(t, 0, "", "adopt cluster shop -n "+w.Name)
	assert.Contains(t, errOut, "Nothing is left")
	w.awaitRetired("ProxmoxCluster", "shop")
	for _, vm := range w.vms {
		w.awaitRetired("ProxmoxMachine", vm.name)
	}
	patch(t, w.management, w.cluster, "{spec: {paused: false}}")
	require.ErrorContains(t, stale.Steps[0].Take(t.Context()), "not paused")
	// Cluster API does not wake a Machine when its Cluster resumes. A control-plane provider's next write does.
	patch(t, w.management, &machines[0], "{metadata: {annotations: {test.moorage.dev/seen: again}}}")

	var writes []string
	for i, vm := range w.vms {
		writes = append(writes, "PUT /pools", "PUT "+vm.path()+"/config")
		machine := &v1alpha1.ProxmoxMachine{ObjectMeta: w.Named(vm.name)}
		w.AwaitReady(machine)
		assert.Contains(t, machine.Status.Addresses, clusterv1.MachineAddress{Type: clusterv1.MachineInternalIP, Address: vm.address})
		await(t, w.management, &machines[i], func(m *clusterv1.Machine) bool {
			return m.Status.NodeRef.Name == vm.name && meta.IsStatusConditionTrue(m.Status.Conditions, clusterv1.MachineInfrastructureReadyCondition)
		})
		assert.Equal(t, vm.providerID, machines[i].Spec.ProviderID)
		node := w.node(vm)
		await(t, w.workload, node, func(n *corev1.Node) bool {
			return len(n.Status.Addresses) > 0 && n.Labels[v1alpha1.HostLabel] == vm.host
		})
		assert.Equal(t, vm.providerID, node.Spec.ProviderID)
		assert.Equal(t, "2VCPU-2GB", node.Labels[corev1.LabelInstanceTypeStable])

		was, now := before.Guests[vm.vmid], w.Sim.Snapshot().Guests[vm.vmid]
		assert.Regexp(t, "(?s)^Ask Sam first.*moorage/1", now.Config["description"])
		was.Pool, was.Config["description"] = w.Pool(), now.Config["description"]
		assert.Equal(t, was, now)
		if i == 0 {
			assert.Equal(t, "ProxmoxMachineTemplate.moorage.dev", machine.Annotations[clusterv1.TemplateClonedFromGroupKindAnnotation])
		}
	}
	assert.Equal(t, writes, w.Writes(), "no VM was stopped or started")
	controlPlane := lab.Parse(t, fmt.Sprintf("{apiVersion: controlplane.cluster.x-k8s.io/v1alpha2, kind: TalosControlPlane, metadata: {namespace: %s, name: shop}}", w.Name))[0]
	require.NoError(t, w.Read(controlPlane))
	version, _, _ := unstructured.NestedString(controlPlane.Object, "spec", "infrastructureTemplate", "apiVersion")
	assert.Equal(t, v1alpha1.GroupVersion.String(), version)
}

// awaitRetired would wait in vain if an old object had been deleted with its finalizer, which is an order to destroy.
func (w *world) awaitRetired(kind, name string) { w.AwaitGone(w.old(kind, name)) }

// goesOnWithoutTheOldCluster plans as if someone had applied the converted Cluster, and pruned the old ProxmoxCluster.
func (w *world) goesOnWithoutTheOldCluster() {
	t := w.T
	successor := &v1alpha1.ProxmoxCluster{ObjectMeta: w.Named("without-predecessor")}
	w.Create(successor)
	const ref = "{spec: {infrastructureRef: {apiGroup: %s, name: %s}}}"
	patch(t, w.management, w.cluster, ref, v1alpha1.GroupVersion.Group, successor.Name)
	out, _ := moorage(t, 0, "", "adopt cluster shop --dry-run -n "+w.Name)
	assert.Contains(t, out, "would stamp VM 103")
	patch(t, w.management, w.cluster, ref, convert.PeerGroup, "shop")
	w.Delete(successor)
}

// scale adds a worker, which must get the one address that is free, and replace none.
func (w *world) scale() {
	t := w.T
	deployment := &clusterv1.MachineDeployment{ObjectMeta: w.Named("workers")}
	patch(t, w.management, deployment, "{spec: {replicas: 3}}")
	await(t, w.management, deployment, func(d *clusterv1.MachineDeployment) bool {
		return d.Status.UpToDateReplicas != nil && *d.Status.UpToDateReplicas == 3
	})
	var sets clusterv1.MachineSetList
	require.NoError(t, w.management.List(t.Context(), &sets, client.InNamespace(w.Name)))
	assert.Len(t, sets.Items, 1, "nothing was rolled out")
	added := slices.DeleteFunc(w.machines(4), func(m clusterv1.Machine) bool {
		return slices.ContainsFunc(w.vms, func(vm oldVM) bool { return vm.name == m.Name })
	})
	require.Len(t, added, 1)
	machine := &v1alpha1.ProxmoxMachine{ObjectMeta: w.Named(added[0].Name)}
	w.AwaitReady(machine)
	assert.Equal(t, "198.51.100.12", machine.Status.Addresses[1].Address)
	assert.True(t, w.Sim.Snapshot().Guests[int(machine.Spec.Placement.VMID)].Running)
	for _, vm := range w.vms[1:] {
		assert.NoError(t, w.Read(&ipamv1.IPAddressClaim{ObjectMeta: w.Named(vm.name + "-net0-00-inet")}), "the old pool still holds the address")
	}
	for _, vm := range w.vms {
		assert.NotContains(t, strings.Join(w.Writes(), "\n"), vm.path()+"/status/")
	}
}

func (w *world) deleteCluster(retained ...oldVolume) {
	t, last := w.T, w.vms[2]
	// The control-plane provider would do this.
	control := &clusterv1.Machine{ObjectMeta: w.Named(w.vms[0].name)}
	w.Delete(control)
	w.AwaitGone(control)
	w.Delete(w.cluster)
	w.Shows(&v1alpha1.ProxmoxMachine{ObjectMeta: w.Named(last.name)}, "UnknownDisk", "vm-9999-left", "vm-103-disk-1")
	require.True(t, w.Sim.Snapshot().Guests[last.vmid].Running)
	// As the operator would, who finds data on both.
	w.Admin("PUT", last.path()+"/config", "delete", "scsi2,scsi3")
	w.Admin("POST", "/nodes/"+last.host+"/qemu", "vmid", "200")
	w.Admin("POST", last.path()+"/move_disk", "disk", "unused0", "target-vmid", "200")
	w.AwaitGone(w.cluster)

	state := w.Sim.Snapshot()
	kept := []int{150, 200, 9000, 9999}
	for _, v := range retained {
		holder := w.entry(v).Spec.Holder
		w.DiskHolds(holder, v.claim)
		kept = append(kept, int(holder.VMID))
	}
	var owners []int
	for _, volume := range state.Volumes {
		owners = append(owners, volume.Owner)
	}
	assert.ElementsMatch(t, kept, owners)
	assert.Len(t, state.Guests, 3+len(retained))
	data, err := w.Sim.ReadVolume("", "shared:9999/vm-9999-left.raw", 0, 4)
	require.NoError(t, err)
	assert.Equal(t, "left", string(data))
}

package ledger

import (
	"fmt"
	"sync"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"k8s.io/apimachinery/pkg/api/resource"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	clusterctlv1 "sigs.k8s.io/cluster-api/cmd/clusterctl/api/v1alpha3"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/csi"
	"moorage.dev/moorage/internal/proxmox"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/tenant"
	"moorage.dev/moorage/test/lab"
)

var tenancy = []scenario{
	{name: "two tenants share a storage", run: twoTenants},
	{name: "quotas hold under concurrent requests", run: quotas},
	{name: "a cluster is deleted, and another binds what it retained", run: teardown},
	{name: "clusterctl moves a cluster", run: moved},
}

func (s *scene) clusterObject() *clusterv1.Cluster {
	return &clusterv1.Cluster{ObjectMeta: s.Named(s.cluster)}
}

func twoTenants(a *scene) {
	a.up()
	b := newScene(&lab.Lab{T: a.T, Name: a.Name + "b", Env: a.Env, Sim: a.Sim}, a.service)
	grant := b.Tenant(shared)
	grant.Spec.Site, grant.Spec.VMIDs, grant.Spec.Networks[0].VLAN = a.Name, v1alpha1.VMIDRange{First: 2000, Last: 2099}, 200
	b.Create(grant)
	b.AwaitReady(grant)
	b.CreateCluster("main")
	sibling := a.in("sibling")
	sibling.CreateCluster("sibling")
	own, ownWorker := a.filled("data", shared, "pve1"), a.worker("worker", "pve1")

	for _, other := range []*scene{sibling, b} {
		theirs, theirWorker := other.filled("data", shared, "pve1"), other.worker("theirs", "pve1")
		theirSnapshot, err := other.snapshot("nightly", theirs)
		a.must(err)
		a.must(other.publish(theirs, theirWorker))
		before := a.Sim.Snapshot()

		for _, handle := range []string{theirs, "../" + other.Name + "/" + theirs, other.holder(theirs).Disk} {
			a.refused(a.publish(handle, ownWorker), codes.NotFound)
			a.refused(a.expand(handle, 2*size), codes.NotFound)
			a.refused(a.tryCreate(fromVolume(claim("copy", shared, "pve1"), handle)), codes.NotFound)
			_, err = a.snapshot("copy", handle)
			a.refused(err, codes.NotFound)
			a.refused(a.csi.SetRetain(a.T.Context(), handle, true), codes.NotFound)
			// To these, what does not exist is done.
			a.must(a.unpublish(handle, theirWorker))
			a.must(a.csi.Release(a.T.Context(), handle))
			a.must(a.remove(handle))
		}
		a.refused(a.publish(own, theirWorker), codes.NotFound)
		a.refused(a.tryCreate(fromSnapshot(claim("copy", shared, "pve1"), theirSnapshot)), codes.NotFound)
		a.must(a.remove(theirSnapshot))
		volumes, err := a.csi.ListVolumes(a.T.Context(), &spec.ListVolumesRequest{})
		a.must(err)
		assert.Len(a.T, volumes.GetEntries(), 1)
		snapshots, err := a.csi.ListSnapshots(a.T.Context(), &spec.ListSnapshotsRequest{SnapshotId: theirSnapshot})
		a.must(err)
		assert.Empty(a.T, snapshots.GetEntries())
		if other == b {
			refusedByProxmox(a, vmid(ownWorker), a.holder(own), vmid(theirWorker), other.holder(theirs))
		}
		assert.Equal(a.T, before, a.Sim.Snapshot())
		assert.Equal(a.T, other.cluster, other.entry(theirs).Ledger().Cluster)
	}
	a.Sim.ResetCalls() // The lab knows only one tenant's token.
}

// refusedByProxmox makes the same calls with the tenant's token, as a flaw in Moorage might.
func refusedByProxmox(s *scene, ownWorker int, own *v1alpha1.Holder, theirWorker int, theirs *v1alpha1.Holder) {
	ctx := s.T.Context()
	grant, err := tenant.Open(ctx, s.Env.Client, s.service.Sites, s.Name)
	s.must(err)
	api, vm := grant.API, func(vmid int) proxmox.VM { return proxmox.VM{Host: "pve1", ID: vmid} }
	holder := vm(int(theirs.VMID))
	_, readErr := api.Config(ctx, holder)
	for what, err := range map[string]error{
		"read":            readErr,
		"attach theirs":   api.Set(ctx, vm(ownWorker), proxmox.Config{"scsi9": theirs.Disk}),
		"as a cdrom":      api.Set(ctx, vm(ownWorker), proxmox.Config{"scsi9": theirs.Disk + ",media=cdrom"}),
		"import":          api.Configure(ctx, vm(ownWorker), proxmox.Config{"scsi9": shared + ":0,import-from=" + theirs.Disk}),
		"attach to their": api.Set(ctx, vm(theirWorker), proxmox.Config{"scsi9": own.Disk}),
		"detach":          api.Set(ctx, vm(theirWorker), proxmox.Config{"delete": "scsi1"}),
		"resize":          api.Resize(ctx, vm(theirWorker), "scsi1", 64, "0"),
		"snapshot":        api.Snapshot(ctx, holder, "mine"),
		"clone":           api.Clone(ctx, holder, proxmox.Clone{Target: vm(lab.LastVMID), Pool: s.Pool(), Name: "mine", FullOn: shared}),
		"migrate":         api.Migrate(ctx, holder, "pve2"),
		"destroy":         api.Destroy(ctx, holder),
	} {
		assert.True(s.T, proxmox.Is(err, proxmox.Forbidden), "%s: %v", what, err)
	}
	listed, err := api.Volumes(ctx, "pve1", shared)
	s.must(err)
	assert.Contains(s.T, fmt.Sprint(listed), own.Disk)
	assert.NotContains(s.T, fmt.Sprint(listed), theirs.Disk)
}

func quotas(s *scene) {
	t := s.Tenant(shared, local)
	t.Spec.VolumeQuotas = []v1alpha1.VolumeQuota{{Storage: shared, Size: resource.MustParse("40Mi")}, {Size: resource.MustParse("48Mi")}}
	s.upWith(t)
	var group sync.WaitGroup
	granted := make(chan string, 20)
	for i := range cap(granted) {
		group.Go(func() {
			req := claim(fmt.Sprint("claim", i), shared, "pve1")
			var response *spec.CreateVolumeResponse
			err := persist(func() (err error) { response, err = s.csi.CreateVolume(s.T.Context(), req); return err })
			if err == nil {
				granted <- response.GetVolume().GetVolumeId()
			} else {
				assert.Equal(s.T, codes.ResourceExhausted, status.Code(err), "%v", err)
			}
		})
	}
	group.Wait()
	require.Len(s.T, granted, 5)
	s.hasHolders(5)
	first, retained, spare := <-granted, <-granted, <-granted

	s.must(s.csi.Release(s.T.Context(), retained))
	s.refused(s.expand(first, 2*size), codes.ResourceExhausted, "quota of 40Mi on storage shared")
	_, err := s.snapshot("nightly", first)
	s.refused(err, codes.ResourceExhausted, "quota of 40Mi")
	s.must(s.remove(spare))
	_, err = s.snapshot("nightly", first)
	s.must(err)
	assert.EqualValues(s.T, size, s.DiskOf(s.holder(first)).Size, "the refused growth stays refused")

	capacity, err := s.csi.GetCapacity(s.T.Context(), &spec.GetCapacityRequest{Parameters: map[string]string{csi.StorageParameter: local}})
	s.must(err)
	assert.EqualValues(s.T, size, capacity.GetAvailableCapacity())
	last := s.create(claim("last", local, "pve1"))
	err = s.tryCreate(claim("beyond", local, "pve1"))
	s.refused(err, codes.ResourceExhausted, "quota of 48Mi on all storages")
	assert.NotContains(s.T, err.Error(), "vol-", "no entry was written")
	s.hasHolders(6)

	// A growth that Proxmox refuses is taken back with its quota, attached or not.
	s.Edit(t, func() { t.Spec.VolumeQuotas = nil })
	worker := s.worker("worker", "pve1")
	for _, bytes := range []int64{2 * size, 3 * size} {
		remove := s.Sim.Inject(sim.Fault{Path: "/resize$", TaskError: "no space left"})
		s.refused(s.expand(last, 100*size), codes.Unavailable, "no space left")
		s.refused(s.expand(last, bytes), codes.Unavailable, "no space left")
		remove()
		s.until(func() error { return s.expand(last, bytes) })
		assert.Equal(s.T, bytes, s.entry(last).Ledger().ReservedBytes)
		assert.Equal(s.T, bytes, s.DiskOf(s.holder(last)).Size)
		s.must(s.publish(last, worker))
	}
}

func teardown(s *scene) {
	s.up()
	worker := s.worker("worker", "pve1")
	plain, retained := s.filled("plain", shared, "pve1"), s.filled("retained", shared, "pve1")
	s.must(s.csi.SetRetain(s.T.Context(), retained, true))
	_, err := s.snapshot("plain", plain)
	s.must(err)
	kept, err := s.csi.CreateSnapshot(s.T.Context(), &spec.CreateSnapshotRequest{Name: "kept", SourceVolumeId: plain, Parameters: map[string]string{csi.RetainParameter: "true"}})
	s.must(err)
	s.must(s.publish(plain, worker))
	s.must(s.publish(retained, worker))
	next := s.in("next")
	next.CreateCluster("next")
	nextWorker := next.worker("next", "pve2")

	// Even an entry that is being deleted can be kept.
	rescued := s.filled("rescued", shared, "pve1")
	s.must(s.publish(rescued, worker))
	s.Delete(s.entry(rescued))
	s.must(s.csi.SetRetain(s.T.Context(), rescued, true))

	s.Delete(s.clusterObject())
	s.until(func() error {
		if _, err := s.csi.CreateSnapshot(s.T.Context(), &spec.CreateSnapshotRequest{Name: "plain", SourceVolumeId: plain}); !lab.HasAll(fmt.Sprint(err), []string{"is being deleted"}) {
			return fmt.Errorf("the teardown has not begun: %w", err)
		}
		return nil
	})
	s.refused(s.tryCreate(claim("late", shared, "pve1")), codes.FailedPrecondition, "being deleted")
	s.refused(next.publish(retained, nextWorker), codes.NotFound)
	s.Delete(worker)
	s.AwaitGone(s.clusterObject())
	s.hasHolders(3)
	s.DiskHolds(s.holder(rescued), data)

	s.must(next.publish(retained, nextWorker))
	s.DiskHolds(s.holder(retained), data)
	assert.Contains(s.T, s.vm(int(s.holder(retained).VMID)).Config["description"], `"cluster":"next"`)
	s.DiskHolds(s.holder(next.create(fromSnapshot(claim("restored", shared, "pve2"), kept.GetSnapshot().GetSnapshotId()))), data)

	s.Delete(s.Tenant())
	s.Shows(s.Tenant(), "InUse", "volume "+retained, "snapshot "+kept.GetSnapshot().GetSnapshotId())
}

func moved(s *scene) {
	s.up()
	worker, handle := s.worker("worker", "pve1"), s.filled("data", shared, "pve1")
	s.must(s.publish(handle, worker))
	before := s.Sim.Snapshot()

	// The objects leave, and come back without their status and before their cluster.
	cluster, e := s.clusterObject(), s.entry(handle)
	s.Edit(cluster, func() { cluster.Spec.Paused = new(true) })
	for _, object := range []client.Object{e, cluster} {
		s.Edit(object, func() { object.SetAnnotations(map[string]string{clusterctlv1.DeleteForMoveAnnotation: ""}) })
		s.Delete(object)
		s.AwaitGone(object.DeepCopyObject().(client.Object))
	}
	for _, object := range []client.Object{e, cluster} {
		object.SetAnnotations(nil)
		object.SetResourceVersion("")
		s.Create(object)
		s.AwaitReady(e)
	}
	s.Edit(cluster, func() { cluster.Spec.Paused = nil })
	s.must(s.publish(handle, worker))
	assert.Equal(s.T, before, s.Sim.Snapshot())
}

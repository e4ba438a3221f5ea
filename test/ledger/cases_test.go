package ledger

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	spec "github.com/container-storage-interface/spec/lib/go/csi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/csi"
	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/site"
)

// Failures that users of other Proxmox CSI drivers have met.
var failureCases = []scenario{
	{name: "112 claims at once", run: manyClaims, latency: sim.Latency{Allocate: 2 * time.Millisecond, ListPerVolume: time.Millisecond, LockTimeout: 10 * time.Second}},
	{name: "four calls to create, four to attach, none when idle", run: callBudget},
	{name: "a hot plug fails", run: failedHotplug},
	{name: "attaches, detaches and an outside client on one VM", run: crowdedVM},
	{name: "the holder's host has left the cluster", run: holderHostLeft},
	{name: "a volume is deleted twice", run: deletedTwice},
	{name: "a worker is live-migrated", run: migratedWorker},
	{name: "a storage is on one host, or misspelt", run: storageOnOneHost},
}

func manyClaims(s *scene) {
	const claims, perStorage = 112, 4
	t := s.Tenant(shared, "rbd")
	t.Spec.VMIDs.Last = 1199
	s.upWith(t)
	first, early := s.worker("first", "pve1"), s.create(claim("early", shared, "pve1"))
	s.Sim.ResetCalls()

	hold := make(chan struct{})
	remove := s.Sim.Inject(sim.Fault{Method: http.MethodPost, Path: "/qemu$", HoldTask: hold})
	var group errgroup.Group
	for i := range claims {
		group.Go(func() error {
			return persist(func() error { return s.tryCreate(claim(fmt.Sprint("claim", i), "rbd", fmt.Sprint("pve", 1+i%3))) })
		})
	}
	// Machines take their VMIDs from the same range meanwhile, and other work goes on while the storage is busy.
	workers := []*v1alpha1.ProxmoxMachine{s.askWorker("a", "pve1"), s.askWorker("b", "pve2"), s.askWorker("c", "pve3")}
	creates := func() int {
		return len(slices.DeleteFunc(s.Calls("POST"), func(c sim.Call) bool { return !strings.HasSuffix(c.Path, "/qemu") }))
	}
	s.AwaitCalls("POST /nodes", perStorage)
	s.must(s.publish(early, first))
	for _, worker := range workers {
		s.awaitWorker(worker)
	}
	assert.Equal(s.T, perStorage, creates())

	remove()
	s.Sim.Inject(sim.Fault{Method: http.MethodPost, Path: "/qemu$", Skip: 10, Count: 3, Drop: sim.DropAfter})
	s.Sim.Inject(sim.Fault{Method: http.MethodPost, Path: "/qemu$", Skip: 40, Count: 3, Drop: sim.DropBefore})
	close(hold)
	s.must(group.Wait())
	s.hasHolders(claims + 1)
	assert.Equal(s.T, claims+3, creates(), "only the lost requests are repeated")
	assert.Len(s.T, s.Calls("/clone"), len(workers), "no machine lost its VMID")
	assert.Less(s.T, len(s.Calls("/storage/rbd/content")), 10, "listings are shared")
	s.Sim.ResetCalls() // The lab knows only its usual range of VMIDs.
}

func callBudget(s *scene) {
	s.up()
	worker := s.worker("worker", "pve1")
	own := func() (calls []string) {
		for _, c := range s.Sim.Calls() {
			if c.TokenID == s.TenantToken() && !strings.Contains(c.Path, "/tasks/") {
				calls = append(calls, c.Method+" "+c.Path)
			}
		}
		s.Sim.ResetCalls()
		return calls
	}
	// Until the inventory lists a new worker, its volumes look at it themselves.
	own()
	s.AwaitCalls("/cluster/resources", 2)
	own()
	handle := s.create(claim("data", shared, "pve1"))
	calls := own()
	assert.Len(s.T, calls, 3, "%q", calls)
	s.must(s.publish(handle, worker))
	calls = own()
	assert.Len(s.T, calls, 4, "%q", calls)
	s.must(s.publish(handle, worker))
	s.AwaitCalls("/cluster/resources", 2)
	assert.Empty(s.T, own())
}

func failedHotplug(s *scene) {
	s.up()
	worker, handle := s.worker("worker", "pve1"), s.filled("data", shared, "pve1")
	const message = "duplicate property 'throttle-drive-scsi2'"
	fault := sim.Fault{Method: http.MethodPut, Path: s.path(vmid(worker)) + "/config", HotplugError: message}
	remove := s.Sim.Inject(fault)
	s.refused(s.publish(handle, worker), codes.Unavailable, "hotplug problem", message)
	s.until(func() error { return s.unpublish(handle, worker) })
	assert.Empty(s.T, s.slotOf(handle, worker))
	remove()

	fault.Count = 1
	remove = s.Sim.Inject(fault)
	s.must(s.publish(handle, worker))
	assert.Equal(s.T, "scsi2", s.slotOf(handle, worker))
	remove()

	// A disk whose removal is only pending is still the worker's.
	fault.Count = 0
	remove = s.Sim.Inject(fault)
	s.refused(s.unpublish(handle, worker), codes.Unavailable, "hotplug problem")
	s.refused(s.remove(handle), codes.FailedPrecondition)
	remove()
	s.until(func() error { return s.unpublish(handle, worker) })
	assert.Empty(s.T, s.slotOf(handle, worker))
}

func crowdedVM(s *scene) {
	s.up()
	worker := s.worker("worker", "pve1")
	boot, path := s.vm(vmid(worker)).Config["scsi0"], s.path(vmid(worker))+"/config"
	var handles []string
	for i := range 8 {
		if handles = append(handles, s.create(claim(fmt.Sprint("claim", i), shared, "pve1"))); i < 3 {
			s.must(s.publish(handles[i], worker))
		}
	}
	// The outside client writes between Moorage's reads and its writes.
	s.Sim.ResetCalls()
	s.Sim.Inject(sim.Fault{Method: http.MethodPut, Path: path, Delay: 50 * time.Millisecond})
	var group errgroup.Group
	for i, handle := range handles {
		act := s.publish
		if i < 3 {
			act = s.unpublish
		}
		group.Go(func() error { return persist(func() error { return act(handle, worker) }) })
	}
	for i := range 4 {
		s.AwaitCalls("/pending", 1+2*i)
		s.Admin("PUT", path, "name", fmt.Sprint("edited", i))
	}
	s.must(group.Wait())
	slots := map[string]bool{}
	for i, handle := range handles {
		slots[s.slotOf(handle, worker)] = true
		assert.Equal(s.T, i >= 3, s.slotOf(handle, worker) != "")
	}
	assert.Len(s.T, slots, 5+1)
	assert.Equal(s.T, boot, s.vm(vmid(worker)).Config["scsi0"])
	for _, call := range s.Calls("PUT " + path) {
		assert.Len(s.T, call.Params, 2, "%v", call.Params)
		assert.NotEmpty(s.T, call.Params.Get("digest"))
	}
}

func holderHostLeft(s *scene) {
	s.up("rbd")
	lost, living := s.worker("lost", "pve3"), s.worker("living", "pve1")
	handle := s.filled("data", "rbd", "pve3")
	s.must(s.publish(handle, lost))
	s.Sim.RemoveHost("pve3")
	s.Sim.RemoveGuestConfig(vmid(lost))
	s.awaitInventory()

	s.until(func() error { return s.unpublish(handle, lost) })
	s.must(s.publish(handle, living))
	s.must(s.expand(handle, 2*size))
	s.must(s.unpublish(handle, living))
	s.refused(s.expand(handle, 3*size), codes.Unavailable, "host pve3", "offline")
	s.must(s.publish(handle, living))
	s.until(func() error { return s.expand(handle, 3*size) })
	s.must(s.unpublish(handle, living))
	holder := s.holder(handle)
	s.refused(s.remove(handle), codes.Unavailable, "host pve3", fmt.Sprintf("/etc/pve/nodes/pve3/qemu-server/%d.conf", holder.VMID))
	assert.EqualValues(s.T, 3*size, s.DiskOf(holder).Size)

	s.Sim.MoveGuestConfig(int(holder.VMID), "pve2")
	s.AwaitGone(s.entry(handle))
	assert.False(s.T, slices.ContainsFunc(s.Sim.Snapshot().Volumes, func(v sim.Volume) bool { return v.ID == holder.Disk }))
}

func deletedTwice(s *scene) {
	s.up(local)
	handle := s.filled("data", local, "pve2")
	s.must(s.remove(handle))
	s.hasHolders(0)
	s.must(s.remove(handle))
}

func migratedWorker(s *scene) {
	s.up()
	worker := s.worker("worker", "pve1")
	first, second := s.filled("first", shared, "pve1"), s.filled("second", shared, "pve1")
	s.must(s.publish(first, worker))
	s.Admin("POST", s.path(vmid(worker))+"/migrate", "target", "pve2", "online", "1")
	s.must(s.publish(second, worker))
	s.must(s.unpublish(first, worker))
	assert.NotEmpty(s.T, s.slotOf(second, worker))
	assert.Empty(s.T, s.slotOf(first, worker))
	s.until(func() error {
		if err := s.Ready(worker); err != nil || worker.Status.Zone != "pve2" {
			return fmt.Errorf("zone %s: %w", worker.Status.Zone, err)
		}
		return nil
	})
}

func storageOnOneHost(s *scene) {
	s.up(fast)
	capacity := func(storage, host string) (int64, error) {
		response, err := s.csi.GetCapacity(s.T.Context(), &spec.GetCapacityRequest{Parameters: map[string]string{csi.StorageParameter: storage}, AccessibleTopology: on(host)})
		return response.GetAvailableCapacity(), err
	}
	for host, want := range map[string]int64{"pve1": 1 << 40, "pve2": 0} {
		free, err := capacity(fast, host)
		s.must(err)
		assert.Equal(s.T, want, free)
	}
	_, err := capacity("fats", "pve2")
	s.refused(err, codes.InvalidArgument, "fats", "pve2")
	s.refused(s.tryCreate(claim("data", "fats", "pve2")), codes.InvalidArgument, "fats", "pve2")
	s.refused(s.tryCreate(claim("data", fast, "pve2")), codes.ResourceExhausted, fast, "pve2")

	// The scheduler then picks another node.
	created, err := s.csi.CreateVolume(s.T.Context(), claim("data", fast, "pve1"))
	s.must(err)
	require.Len(s.T, created.GetVolume().GetAccessibleTopology(), 1)
	assert.Equal(s.T, "pve1", created.GetVolume().GetAccessibleTopology()[0].GetSegments()[csi.ZoneKey])
	handle := created.GetVolume().GetVolumeId()
	s.refused(s.publish(handle, s.worker("worker", "pve2")), codes.ResourceExhausted, fast, "pve2")
	s.must(s.remove(handle))

	t := s.Tenant()
	s.Edit(t, func() { t.Spec.VMIDs.Last = t.Spec.VMIDs.First })
	s.until(func() error {
		err := s.tryCreate(claim(time.Now().String(), fast, "pve1"))
		if status.Code(err) != codes.ResourceExhausted {
			return fmt.Errorf("want %s, and have: %w", site.VMIDsExhaustedReason, err)
		}
		return nil
	})
}

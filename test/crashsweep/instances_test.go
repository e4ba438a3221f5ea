package crashsweep

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/sim"
)

// heirVMID is that of the instance that follows the first.
const heirVMID = machineVMID + 1

// instanceOperations is an instance's life under one runtime. Each starts from the end of an earlier one.
type instanceOperations struct {
	create, resize, keep, discard, takeOver Operation
}

func instanceLife(runtime v1alpha1.Runtime) (ops instanceOperations) {
	db := func(r *Run) *v1alpha1.ProxmoxInstance { return r.Instance("db", runtime) }
	runs, ended := func(r *Run) error { return r.Runs(db(r)) }, func(r *Run) error { return r.Ended(db(r)) }
	op := func(prepare, begin func(*Run), done func(*Run) error, check func(*Run)) Operation {
		return Operation{Prepare: prepare, Begin: begin, Done: done, Check: check, Kinds: []Kind{AddressPools, Instances, Machines}, Costly: true}
	}
	edit := func(r *Run, change func(*v1alpha1.ProxmoxInstanceSpec)) {
		instance := db(r)
		r.Edit(instance, func() { change(&instance.Spec) })
	}
	// Besides its data disks a running VM has its seed, which LVM rounds up. A container's holder has its stand-in.
	seed, standIn := []int64{4}, []int64(nil)
	if runtime == v1alpha1.RuntimeLXC {
		seed, standIn = nil, []int64{8}
	}

	ops.create = op(func(r *Run) { prepareForInstances(r, runtime) }, func(r *Run) { r.Create(db(r)) }, runs, func(r *Run) {
		assert.True(r.T, hasOnly(r, machineVMID, append(seed, 2<<10, 1<<10, 3<<10)).Running)
	})
	running := func(r *Run) {
		ops.create.Prepare(r)
		r.Complete(ops.create)
		r.WriteData(r.Sim.Snapshot().Guests[machineVMID], data)
	}
	ops.resize = op(running, func(r *Run) {
		edit(r, func(s *v1alpha1.ProxmoxInstanceSpec) { s.Cores, s.MemoryMiB, s.Disks[1].SizeGiB = 1, 1024, 5 })
	}, runs, func(r *Run) {
		guest := hasOnly(r, machineVMID, append(seed, 2<<10, 1<<10, 5<<10))
		assert.True(r.T, guest.Running)
		assert.Subset(r.T, guest.Config, map[string]string{"cores": "1", "memory": "1024"})
	})
	ops.keep = op(running, func(r *Run) { r.Delete(db(r)) }, ended, func(r *Run) {
		assert.False(r.T, hasOnly(r, machineVMID, append(standIn, 3<<10)).Running)
	})
	ops.discard = op(running, func(r *Run) {
		edit(r, func(s *v1alpha1.ProxmoxInstanceSpec) { s.Disks[1].Keep = false })
		r.Delete(db(r))
	}, ended, func(r *Run) { hasOnly(r, 0, nil) })
	ops.discard.WhileDown = func(r *Run) { takeIfFree(r, machineVMID, r.Pool()) }
	ops.takeOver = op(func(r *Run) {
		running(r)
		r.Complete(ops.keep)
	}, ops.create.Begin, runs, func(r *Run) {
		assert.True(r.T, hasOnly(r, heirVMID, append(seed, 2<<10, 1<<10, 3<<10)).Running)
	})
	// The end that runs are compared by does not show a disk's content.
	ops.keep.Done = func(r *Run) error { return withData(r, ended(r), machineVMID) }
	ops.takeOver.Done = func(r *Run) error { return withData(r, runs(r), heirVMID) }
	return ops
}

func withData(r *Run, unfinished error, vmid int) error {
	if unfinished == nil {
		r.HasData(r.Sim.Snapshot().Guests[vmid], data)
	}
	return unfinished
}

func prepareForInstances(r *Run, runtime v1alpha1.Runtime) {
	completeTenant(r, func(t *v1alpha1.ProxmoxTenantSpec) { t.ArchiveStorages = []string{"local"} })
	if runtime == v1alpha1.RuntimeLXC {
		r.AddArchive(Host)
	} else {
		r.Complete(createImage)
	}
}

// hasOnly checks that the tenant has one guest, or with VMID 0 none, and disks of these sizes in MiB.
func hasOnly(r *Run, vmid int, sizes []int64) sim.Guest {
	snapshot, own := r.Sim.Snapshot(), r.Own()
	var got []int64
	for _, volume := range snapshot.Volumes {
		if own["volume "+volume.ID+" "+volume.Host] != "" && volume.Owner != templateVMID {
			assert.Equal(r.T, vmid, volume.Owner)
			got = append(got, volume.Size>>20)
		}
	}
	assert.ElementsMatch(r.T, sizes, got)
	for id, guest := range snapshot.Guests {
		assert.False(r.T, guest.Pool == r.Pool() && id != vmid && own[fmt.Sprint("guest ", id)] != "", "guest %d is left", id)
	}
	return snapshot.Guests[vmid]
}

var asVM, asContainer = instanceLife(v1alpha1.RuntimeVM), instanceLife(v1alpha1.RuntimeLXC)

func only(op Operation, calls string) Operation {
	op.Only = calls
	return op
}

func TestContainerCreation(t *testing.T) { Sweep(t, asContainer.create) }
func TestContainerResize(t *testing.T)   { Sweep(t, asContainer.resize) }
func TestContainerKeeping(t *testing.T)  { Sweep(t, asContainer.keep) }
func TestContainerDeletion(t *testing.T) { Sweep(t, asContainer.discard) }
func TestHalfMadeContainer(t *testing.T) { SweepUndo(t, asContainer.create, asContainer.discard) }

// The other calls of a take-over are those of a creation and a deletion.
func TestContainerTakeOver(t *testing.T) { Sweep(t, only(asContainer.takeOver, "/move_volume")) }

// A VM is made and destroyed as any machine's is, so its sweeps have only what an instance adds.
func TestVMInstanceCreation(t *testing.T) { Sweep(t, only(asVM.create, "/config")) }
func TestVMInstanceResize(t *testing.T)   { Sweep(t, asVM.resize) }
func TestVMInstanceKeeping(t *testing.T)  { Sweep(t, asVM.keep) }
func TestVMInstanceDeletion(t *testing.T) { Sweep(t, only(asVM.discard, "DELETE")) }
func TestVMInstanceTakeOver(t *testing.T) { Sweep(t, only(asVM.takeOver, "/move_disk")) }

// Whichever of the two guests has the disk at that moment is left as its only holder.
func TestInstanceDeletedDuringTakeOver(t *testing.T) {
	t.Parallel()
	move := point{method: "POST", path: fmt.Sprintf("/nodes/%s/lxc/%d/move_volume", Host, machineVMID), nth: 1}
	each(t, disturbances([]call{{point: move, succeeded: true, beganTask: true}}, false), func(t *testing.T, d disturbance) {
		r, holder := start(t, asContainer.takeOver), heirVMID
		if r.disturb(asContainer.takeOver, d); d.how == stopBefore {
			holder = machineVMID
		}
		undo := asContainer.keep
		undo.Done = func(r *Run) error { return withData(r, r.Ended(r.Instance("db", v1alpha1.RuntimeLXC)), holder) }
		undo.Begin(r)
		r.converge(undo)
		r.finish(func(r *Run) { hasOnly(r, holder, []int64{8, 3 << 10}) })
	})
}

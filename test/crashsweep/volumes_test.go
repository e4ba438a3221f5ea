package crashsweep

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/stamp"
	"moorage.dev/moorage/internal/volume"
	"moorage.dev/moorage/test/lab"
)

const (
	// The stock storages: one on each host, and one for all.
	localStorage, sharedStorage = "local-lvm", "shared"
	otherHost                   = "pve1"
	holderVMID                  = lab.FirstVMID + 2
	data                        = "the tenant's data"
	mebibyte                    = 1 << 20
)

var ledger = []Kind{Volumes, Snapshots}

func (r *Run) volume(name string) *v1alpha1.ProxmoxVolume {
	v := &v1alpha1.ProxmoxVolume{ObjectMeta: r.Named(name)}
	require.NoError(r.T, client.IgnoreNotFound(r.Read(v)))
	return v
}

func (r *Run) snapshot() *v1alpha1.ProxmoxSnapshot {
	s := &v1alpha1.ProxmoxSnapshot{ObjectMeta: r.Named("copy")}
	require.NoError(r.T, client.IgnoreNotFound(r.Read(s)))
	return s
}

func (r *Run) ask(change func(*v1alpha1.ProxmoxVolumeSpec)) {
	v := r.volume("data")
	require.NoError(r.T, condition.Record(r.T.Context(), r.Env.Client, v, func() { change(&v.Spec) }))
}

// settled returns nil once the ledger asks for nothing more.
func settled(r *Run) error {
	entries, err := volume.List(r.T.Context(), r.Env.Client, client.InNamespace(r.Name))
	for _, e := range entries {
		v, isVolume := e.(*v1alpha1.ProxmoxVolume)
		done := e.Ledger().Made() && !e.Ledger().Holder.Working && e.GetDeletionTimestamp().IsZero() && condition.Of(e) == nil
		if !done || isVolume && (!volume.AttachedAsAsked(v) || v.Status.SizeBytes < v.Spec.SizeBytes || !meta.IsStatusConditionTrue(v.Status.Conditions, v1alpha1.AttachmentCondition)) {
			err = errors.Join(err, fmt.Errorf("%s has not settled: %+v", e.GetName(), e.GetConditions()))
		}
	}
	return err
}

func onLedger(prepare, begin, check func(*Run)) Operation {
	return Operation{Prepare: prepare, Begin: begin, Check: check, Kinds: ledger, Done: settled}
}

func prepareTenant(r *Run) {
	completeTenant(r, func(t *v1alpha1.ProxmoxTenantSpec) { t.Storages = []string{Storage, localStorage, sharedStorage} })
}

// addWorker writes what the machine controller would leave, which the sweeps of machines cover, in a fraction of the time.
func (r *Run) addWorker(name, host string, vmid int) {
	site := r.Site()
	require.NoError(r.T, r.Read(site))
	machine, id := r.Machine(name), uuid.NewString()
	machine.Spec.ID, machine.Spec.ProviderID = id, "proxmox://"+id
	machine.Spec.Placement = &v1alpha1.Placement{Host: host, VMID: int32(vmid), Storage: localStorage}
	machine.Annotations = map[string]string{clusterv1.PausedAnnotation: ""}
	r.Create(machine)
	mark := stamp.Stamp{Installation: site.Spec.InstallationID, Kind: string(Machines), Namespace: r.Name, Name: name, ID: id, VMID: vmid}
	r.RunVM(host, vmid, "pool", r.Pool(), "description", mark.Description(), "scsihw", "virtio-scsi-pci")
}

func (r *Run) nodeOf(name string) string {
	machine := r.Machine(name)
	require.NoError(r.T, r.Read(machine))
	return machine.Spec.ID
}

func createVolume(storage string) Operation {
	return onLedger(prepareTenant, func(r *Run) {
		v := r.volume("data")
		v.Spec.LedgerSpec = v1alpha1.LedgerSpec{Cluster: "main", Storage: storage, SizeBytes: 8 * mebibyte, Hosts: []string{Host}}
		r.Create(v)
	}, func(r *Run) { r.DiskHolds(r.volume("data").Spec.Holder, "") })
}

// withVolume prepares a volume with data on Host, and the workers near and far. It is attached to the first, if named.
func withVolume(storage, attachedTo string) func(*Run) {
	return func(r *Run) {
		prepareTenant(r)
		r.addWorker("near", Host, lab.LastVMID-1)
		r.addWorker("far", otherHost, lab.LastVMID)
		r.Complete(createVolume(storage))
		r.WriteDisk(r.volume("data").Spec.Holder, data)
		if attachedTo != "" {
			r.Complete(attach(attachedTo, nil))
		}
	}
}

// attach moves the volume to a worker, or to none.
func attach(worker string, prepare func(*Run)) Operation {
	return onLedger(prepare, func(r *Run) {
		var node string
		if worker != "" {
			node = r.nodeOf(worker)
		}
		r.ask(func(spec *v1alpha1.ProxmoxVolumeSpec) { spec.Node = node })
	}, attachedTo(worker))
}

func attachedTo(worker string) func(*Run) {
	return func(r *Run) {
		v := r.volume("data")
		r.DiskHolds(v.Spec.Holder, data)
		for name, vmid := range map[string]int{"near": lab.LastVMID - 1, "far": lab.LastVMID} {
			vm := r.Sim.Snapshot().Guests[vmid]
			assert.Equal(r.T, name == worker, strings.HasPrefix(vm.Config["scsi1"], v.Spec.Holder.Disk+","), "worker %s has %v", name, vm.Config)
			assert.Empty(r.T, vm.Pending)
		}
	}
}

func grow(prepare func(*Run)) Operation {
	return onLedger(prepare, func(r *Run) { r.ask(func(spec *v1alpha1.ProxmoxVolumeSpec) { spec.SizeBytes = 20 * mebibyte }) }, func(r *Run) {
		holder := r.volume("data").Spec.Holder
		r.DiskHolds(holder, data)
		assert.EqualValues(r.T, 20*mebibyte, r.DiskOf(holder).Size)
	})
}

func takeSnapshot(storage, attachedTo string) Operation {
	return onLedger(withVolume(storage, attachedTo), func(r *Run) {
		s := r.snapshot()
		s.Spec = v1alpha1.LedgerSpec{Cluster: "main", Storage: storage, SizeBytes: 8 * mebibyte, Source: &v1alpha1.LedgerSource{Kind: volume.Kind, Name: "data"}}
		r.Create(s)
	}, func(r *Run) {
		r.DiskHolds(r.snapshot().Spec.Holder, data)
		r.DiskHolds(r.volume("data").Spec.Holder, data)
	})
}

var deleteVolume = Operation{
	Prepare: func(r *Run) {
		prepareTenant(r)
		r.Complete(createVolume(Storage))
	},
	Kinds:     ledger,
	Begin:     func(r *Run) { r.Delete(r.volume("data")) },
	Done:      settled,
	WhileDown: func(r *Run) { takeIfFree(r, holderVMID, r.Pool()) },
	Check:     holds(),
}

func TestVolumeCreation(t *testing.T) { Sweep(t, createVolume(Storage)) }
func TestVolumeDeletion(t *testing.T) { Sweep(t, deleteVolume) }
func TestHalfMadeVolume(t *testing.T) { SweepUndo(t, createVolume(Storage), deleteVolume) }

// A detach, a move of the disk to another host, and an attach.
func TestVolumeFollowsItsPod(t *testing.T) { Sweep(t, attach("far", withVolume(localStorage, "near"))) }

func TestHalfAttachedVolumeGoesElsewhere(t *testing.T) {
	SweepUndo(t, attach("near", withVolume(sharedStorage, "")), attach("far", nil))
}

// The worker that has the volume runs on, out of reach, and the volume is asked for elsewhere.
func TestVolumeOfCutOffWorker(t *testing.T) {
	op := attach("far", withVolume(sharedStorage, "near"))
	r := start(t, op)
	r.Sim.SetHostOnline(Host, false)
	op.Begin(r)
	for range 3 {
		r.restart()
		require.NoError(t, r.round(ledger))
	}
	assert.Contains(t, meta.FindStatusCondition(r.volume("data").Status.Conditions, v1alpha1.AttachmentCondition).Message, "machine near may still be writing")
	r.Sim.SetHostOnline(Host, true)
	r.Complete(op)
	r.finish(op.Check)
}

func TestDetachedVolumeGrowth(t *testing.T)   { Sweep(t, grow(withVolume(Storage, ""))) }
func TestAttachedVolumeGrowth(t *testing.T)   { Sweep(t, grow(withVolume(Storage, "near"))) }
func TestAttachedVolumeSnapshot(t *testing.T) { Sweep(t, takeSnapshot(Storage, "near")) }

// A restore is the same copy as a clone, from a holder of the other kind.
func TestVolumeRestore(t *testing.T) {
	snapshot := takeSnapshot(Storage, "")
	Sweep(t, onLedger(func(r *Run) {
		snapshot.Prepare(r)
		r.Complete(snapshot)
	}, func(r *Run) {
		v := r.volume("restored")
		v.Spec.LedgerSpec = v1alpha1.LedgerSpec{Cluster: "main", Storage: sharedStorage, SizeBytes: 8 * mebibyte, Source: &v1alpha1.LedgerSource{Kind: volume.SnapshotKind, Name: "copy"}}
		r.Create(v)
	}, func(r *Run) { r.DiskHolds(r.volume("restored").Spec.Holder, data) }))
}

// Whatever the copy has left on its source must go too.
func TestHalfMadeVolumeSnapshot(t *testing.T) {
	SweepUndo(t, takeSnapshot(sharedStorage, ""), onLedger(nil, func(r *Run) { r.Delete(r.snapshot()) }, attachedTo("")))
}

// A copy that the last process began would be torn if its source were attached before it ends.
func TestVolumeAttachedAfterHalfACopy(t *testing.T) {
	snapshot, visit := takeSnapshot(sharedStorage, ""), attach("near", nil)
	visit.Kinds, visit.Done = []Kind{Volumes}, func(r *Run) error {
		if v := r.volume("data"); !volume.AttachedAsAsked(v) {
			return fmt.Errorf("not attached: %+v", v.GetConditions())
		}
		return nil
	}
	SweepUndo(t, snapshot, onLedger(nil, func(r *Run) {
		visit.Begin(r)
		r.converge(visit)
		attach("", nil).Begin(r)
	}, snapshot.Check))
}

package soak

import (
	"slices"

	"moorage.dev/moorage/internal/volume"
)

// askForMore is sure to bring calls that make a guest.
func (r *run) askForMore() { pick(r, r.scaleUp, r.addVolume)(pick(r, r.tenants...)) }

// change has a tenant change something that it has.
func (r *run) change() {
	// The more a tenant has, the likelier it is to change something.
	owners := slices.Clone(r.tenants[1:2])
	for _, t := range r.tenants {
		owners = append(owners, slices.Repeat([]*tenancy{t}, len(r.spareWorkers(t))+len(r.spareDisks(t)))...)
	}
	pick(r, r.scaleDown, r.moveVolume, r.moveVolume, r.growVolume, r.copyDisk, r.deleteDisk)(pick(r, owners...))
}

func (r *run) scaleUp(t *tenancy) {
	for range pick(r, 1, 1, 1, 2) {
		t.addWorker(pick(r, ceph, local, thick))
	}
}

func (r *run) scaleDown(t *tenancy) {
	if spare := r.spareWorkers(t); len(spare) > 0 {
		t.removeWorker(pick(r, spare...))
	}
}

func (r *run) spareWorkers(t *tenancy) []*worker {
	return slices.DeleteFunc(slices.Clone(t.workers), func(w *worker) bool { return slices.Contains(r.pair[:], w) })
}

func (r *run) spareDisks(t *tenancy) []*disk {
	return slices.DeleteFunc(slices.Clone(t.disks), func(d *disk) bool { return d == r.database })
}

// workerOrNone may return one that is yet to be made.
func (r *run) workerOrNone(t *tenancy) *worker {
	return pick(r, slices.Concat(t.workers, t.workers, []*worker{nil})...)
}

func (r *run) addVolume(t *tenancy) { t.addVolume(pick(r, storages...), r.workerOrNone(t)) }

// withDisk acts on one of the disks that suit, if there is any.
func (r *run) withDisk(t *tenancy, suits func(*disk) bool, act func(*disk)) {
	if suited := slices.DeleteFunc(r.spareDisks(t), func(d *disk) bool { return !suits(d) }); len(suited) > 0 {
		act(pick(r, suited...))
	}
}

func isVolume(d *disk) bool { return d.kind == volume.Kind }

func (r *run) moveVolume(t *tenancy) {
	// A copy that waits for its source to be detached would wait for ever.
	r.withDisk(t, func(d *disk) bool { return isVolume(d) && (!d.copied || d.copiesInUse()) }, func(d *disk) { t.attach(d, r.workerOrNone(t)) })
}

func (r *run) growVolume(t *tenancy) { r.withDisk(t, isVolume, t.grow) }

func (r *run) copyDisk(t *tenancy) {
	r.withDisk(t, func(*disk) bool { return true }, func(d *disk) {
		kind := volume.Kind
		if isVolume(d) && r.chance(60) {
			kind = volume.SnapshotKind
		}
		if t.addCopy(d, kind); d.on != nil && !d.copiesInUse() {
			t.attach(d, nil)
		}
	})
}

func (r *run) deleteDisk(t *tenancy) {
	r.withDisk(t, func(d *disk) bool { return !d.copied }, t.removeDisk)
}

package soak

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"sync/atomic"

	"moorage.dev/moorage/internal/sim"
	"moorage.dev/moorage/internal/stamp"
	"moorage.dev/moorage/test/lab"
)

// These are the things that people do on a site, beside Moorage.

func (w *world) operate(change func()) {
	w.operator.Lock()
	defer w.operator.Unlock()
	change()
}

// do is Admin for a call that may lose a race with Moorage.
func (w *world) do(method, path string, params ...string) (json.RawMessage, error) {
	values := url.Values{}
	for pair := range slices.Chunk(params, 2) {
		values.Set(pair[0], pair[1])
	}
	answer, err := w.Sim.Do(method, path, values)
	w.note("by hand: %s %s %v: %v", method, path, params, err)
	return answer, err
}

// stamped returns the VM that has an object's stamp. Its VMID is 0 if there is none.
func (w *world) stamped(t *tenancy, name string) sim.Guest {
	for vmid, vm := range w.Sim.Snapshot().Guests {
		if mark, ok := stamp.Find(vm.Config["description"], vmid); ok && mark.Namespace == t.Name && mark.Name == name {
			return vm
		}
	}
	return sim.Guest{}
}

func (w *world) vmOf(t *tenancy, of *worker) sim.Guest { return w.stamped(t, of.name) }

func pathOf(vm sim.Guest) string { return lab.VMPath(vm.Host, vm.VMID) }

// addStranger has create make someone else's VM, which must then stay as it is.
func (w *world) addStranger(host string, vmid int, run bool, create func() error) (err error) {
	w.operate(func() {
		if err = create(); err != nil {
			return
		}
		if run {
			// Moorage may be trying to make a VM there, and so have the lock.
			for _, step := range [][]string{{"/config", "onboot", "1"}, {"/status/start"}} {
				for range 100 {
					if _, err = w.do("POST", lab.VMPath(host, vmid)+step[0], step[1:]...); err == nil {
						break
					}
				}
			}
		}
		w.strangers[vmid] = true
		w.ForeignGuest(vmid)
	})
	return err
}

// squat makes a VM, in a pool where Moorage's token could destroy it unless that is empty.
func (w *world) squat(host string, vmid int, pool string) error {
	params := []string{"vmid", strconv.Itoa(vmid), "name", "by-hand", "scsi0", local + ":1"}
	if pool != "" {
		params = append(params, "pool", pool)
	}
	return w.addStranger(host, vmid, true, func() error {
		_, err := w.do("POST", "/nodes/"+host+"/qemu", params...)
		return err
	})
}

// takenVMIDs takes VMIDs at the last moment before Moorage does, and that of a worker which someone has destroyed.
func takenVMIDs(r *run) effect {
	var taken atomic.Int64
	end := r.front.set(&trap{percent: 100, suits: func(c call) bool {
		vmid, _ := c.makesGuest()
		return vmid != 0 && taken.Load() < 2
	}, ways: []way{{"finds its VMID taken", func(w http.ResponseWriter, c call) {
		vmid, host := c.makesGuest()
		pool := ""
		if taken.Load() == 0 {
			pool = c.Params.Get("pool")
		}
		if r.squat(host, vmid, pool) == nil {
			taken.Add(1)
		}
		c.forward(w)
	}}}})
	t := pick(r, r.tenants...)
	if spare := r.spareWorkers(t); len(spare) > 0 {
		victim := pick(r, spare...)
		if vm := r.vmOf(t, victim); vm.Running {
			_, _ = r.do("POST", pathOf(vm)+"/status/stop")
			if _, err := r.do("DELETE", pathOf(vm)); err == nil {
				_ = r.squat(vm.Host, vm.VMID, t.Pool()) // Moorage may have made its VM again.
			}
		}
		t.removeWorker(victim)
	}
	return effect{ask: r.askForMore, end: end, felt: func() error {
		if taken.Load() == 0 {
			return errors.New("no VMID has been taken")
		}
		return nil
	}}
}

// handMadeClones copies a worker and a holder with their stamps, to the tenant's next VMIDs and into its pool.
func handMadeClones(r *run) effect {
	t := r.tenants[0]
	for _, name := range []string{pick(r, r.pair[:]...).name, r.database.name} {
		r.await(func() error {
			source, vmid := r.stamped(t, name), int(t.grant.Spec.VMIDs.First)
			for id := range r.Sim.Snapshot().Guests {
				if t.grant.Spec.VMIDs.Contains(int32(id)) {
					vmid = max(vmid, id+1)
				}
			}
			return r.addStranger(source.Host, vmid, source.Running, func() error {
				_, err := r.do("POST", pathOf(source)+"/clone", "newid", strconv.Itoa(vmid), "pool", t.Pool(), "full", "1")
				return err
			})
		})
	}
	return effect{ask: func() { pick(r, r.scaleUp, r.addVolume)(t) }}
}

// migrations moves the database's holder, one of its workers, and each other running worker that Proxmox will move.
// The pair stays apart.
func migrations(r *run) effect {
	migrate := func(vm sim.Guest, avoid string, choice int) error {
		targets := slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return host == vm.Host || host == avoid })
		_, err := r.do("POST", pathOf(vm)+"/migrate", "target", targets[choice%len(targets)], "online", "1", "with-local-disks", "1")
		return err
	}
	choice := r.random.IntN(2)
	r.failOver()
	r.await(func() error { return migrate(r.stamped(r.tenants[0], r.database.name), "", choice) })
	first, moving, staying := r.tenants[0], r.pair[choice], r.pair[1-choice]
	for _, d := range first.disks {
		if d.on == moving && (d.storage == local || d.storage == thick) {
			first.attach(d, nil)
		}
	}
	r.await(func() error { return migrate(r.vmOf(first, moving), r.vmOf(first, staying).Host, choice) })
	for _, t := range r.tenants {
		for _, w := range r.spareWorkers(t) {
			if vm := r.vmOf(t, w); vm.Running {
				_ = migrate(vm, "", choice) // A linked clone or a volume on local storage keeps it.
			}
		}
	}
	return effect{}
}

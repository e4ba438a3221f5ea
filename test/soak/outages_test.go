package soak

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/sim"
)

// lostHost takes away the host that writes to the database, whose pod then starts on another.
func lostHost(r *run, off bool) effect {
	host := r.vmOf(r.tenants[0], r.database.on).Host
	r.operate(func() {
		if r.powerCut = off; off {
			r.Sim.PowerOffHost(host)
		} else {
			r.Sim.SetHostOnline(host, false)
		}
	})
	r.note("%s is lost", host)
	if r.chance(50) {
		r.poll()
	}
	r.failOver()
	return effect{felt: r.databaseStays, end: func() {
		r.operate(func() {
			r.Sim.SetHostOnline(host, true)
			r.Sim.WaitIdle()
			r.powerCut = false
		})
		r.poll()
	}}
}

func (r *run) failOver() {
	r.tenants[0].attach(r.database, r.pair[1-slices.Index(r.pair[:], r.database.on)])
}

// databaseStays returns nil once Moorage says that it cannot move the database.
func (r *run) databaseStays() error {
	v := &v1alpha1.ProxmoxVolume{}
	if err := r.cache.Get(r.T.Context(), r.tenants[0].key(r.database.name), v); err != nil {
		return err
	}
	if c := meta.FindStatusCondition(v.Status.Conditions, v1alpha1.AttachmentCondition); c == nil || !strings.Contains(c.Message, "may still be writing") {
		return fmt.Errorf("the database does not say that it stays: %+v", v.Status.Conditions)
	}
	return nil
}

func lostQuorum(r *run) effect {
	r.operate(func() { r.Sim.SetQuorate(false) })
	return effect{ask: r.askForMore, felt: r.front.listen(`no quorum|Permission denied`).felt, end: func() { r.operate(func() { r.Sim.SetQuorate(true) }) }}
}

// fullStorage has a stranger's disk take what is left on each host, and asks for a volume there.
func fullStorage(r *run) effect {
	const owner, name = "99999", "vm-99999-disk-0"
	content := func(host string) string { return "/nodes/" + host + "/storage/" + thick + "/content" }
	for _, host := range hosts {
		// Moorage may take some room in between.
		r.await(func() error {
			var status struct{ Avail int64 }
			answer, err := r.do("GET", strings.TrimSuffix(content(host), "content")+"status")
			require.NoError(r.T, errors.Join(err, json.Unmarshal(answer, &status)))
			_, err = r.do("POST", content(host), "vmid", owner, "filename", name, "size", fmt.Sprint(status.Avail>>20, "M"))
			return err
		})
	}
	if r.chance(50) {
		r.poll()
	}
	made := r.lay(&trap{suits: func(c call) bool { return strings.HasPrefix(c.Params.Get("scsi0"), thick+":") }, ways: []way{faulty("meets a full storage", sim.Fault{})}})
	ask := func() {
		t := pick(r, r.tenants...)
		if r.chance(30) {
			t.addWorker(thick)
		}
		t.addVolume(thick, r.workerOrNone(t))
	}
	return effect{ask: ask, felt: made.felt, end: func() {
		made.end()
		for _, host := range hosts {
			r.await(func() error {
				_, err := r.do("DELETE", content(host)+"/"+thick+":"+name)
				return err
			})
		}
		r.poll()
	}}
}

// backupLock locks both of the database's workers, and has it move.
func backupLock(r *run) effect {
	setLocks := func(lock string) {
		for _, w := range r.pair {
			r.Sim.SetGuestLock(r.vmOf(r.tenants[0], w).VMID, lock)
		}
	}
	setLocks("backup")
	felt := r.front.listen(`"backup"|\(backup\)`).felt
	r.failOver()
	return effect{felt: felt, end: func() { setLocks("") }}
}

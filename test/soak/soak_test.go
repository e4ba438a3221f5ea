package soak

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"moorage.dev/moorage/internal/sim"
)

// run is one seed's soak. The seed decides the site, the faults and all that the tenants ask for, but not how the
// controllers' work interleaves.
type run struct {
	*world
	random *rand.Rand
	// pair and database are the first tenant's, and random work leaves them alone: two machines on different hosts,
	// and a volume on shared storage that is attached to the first of them.
	pair     [2]*worker
	database *disk
}

func soak(t *testing.T, m moorage, seed uint64) {
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("seed %d failed; repeat it with: %s=%[1]d go test -count=1 -run TestSoak ./test/soak", seed, seedsVariable)
		}
	})
	t.Log("faults:", faultsOf(seed))
	r := &run{random: rand.New(rand.NewPCG(seed, 0))}
	r.world = newWorld(t, m, r.layout(seed))
	r.populate()
	r.settle()
	for _, f := range faultsOf(seed) {
		r.endure(f)
	}
	r.settle()
	r.tearDown()
}

// faultsOf shuffles all faults, and deals them to an odd seed and the next.
func faultsOf(seed uint64) []fault {
	shuffled := slices.Clone(faults)
	rand.New(rand.NewPCG((seed+1)/2, 2)).Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	if seed%2 == 1 {
		return shuffled[:len(shuffled)/2]
	}
	return shuffled[len(shuffled)/2:]
}

func (r *run) layout(seed uint64) layout {
	moment := func() time.Duration { return time.Duration(r.random.IntN(15)) * time.Millisecond }
	l := layout{seed: seed, tenants: 3, imageStorage: pick(r, ceph, local), version: pick(r, 8, 9)}
	l.limits.TasksPerSite, l.limits.TasksPerHost, l.limits.TasksPerStorage = pick[int32](r, 3, 32), pick[int32](r, 2, 8), pick[int32](r, 1, 4)
	l.latency = sim.Latency{
		LinkedClone: moment(), Upload: moment(), Import: moment(), Task: moment(), Start: moment(), Stop: moment(), Destroy: moment(),
		Statistics: pick(r, 0, time.Second), LockTimeout: pick(r, 0, time.Second),
	}
	return l
}

func (r *run) populate() {
	first, order := r.tenants[0], r.random.Perm(len(hosts))
	for i := range r.pair {
		r.pair[i] = first.addWorker(ceph, hosts[order[i]])
	}
	r.database = first.addVolume(pick(r, ceph, files), r.pair[0])
	second := r.tenants[1]
	second.addVolume(pick(r, storages...), second.addWorker(pick(r, ceph, local, thick)))
}

// endure has the tenants work through one fault, often with another on top of it.
func (r *run) endure(f fault) {
	if f.fromRest || r.chance(10) {
		r.settle()
	}
	r.note("FAULT %s", f.name)
	effect := f.begin(r)
	ends := []func(){effect.end}
	if other := faults[r.random.IntN(len(faults))]; other.onTop && other.name != f.name {
		r.note("FAULT %s, on top", other.name)
		ends = append(ends, other.begin(r).end)
	}
	r.change()
	if effect.ask != nil {
		effect.ask()
	}
	if effect.felt != nil {
		r.await(effect.felt)
	}
	// Only now, or it could withdraw what was to meet the fault.
	if r.chance(60) {
		r.change()
	}
	time.Sleep(time.Duration(r.random.IntN(500)) * time.Millisecond)
	for _, end := range slices.Backward(ends) {
		if end != nil {
			end()
		}
	}
	r.note("the faults end")
	r.requireNoHarm()
}

func (r *run) chance(percent int) bool { return r.random.IntN(100) < percent }

func pick[T any](r *run, from ...T) T { return from[r.random.IntN(len(from))] }

// note adds to the journal that a failure shows.
func (w *world) note(format string, args ...any) {
	w.journalMu.Lock()
	defer w.journalMu.Unlock()
	line := fmt.Sprintf("%6.2fs ", time.Since(w.began).Seconds()) + fmt.Sprintf(format, args...)
	w.journal = append(w.journal, strings.ReplaceAll(line, w.Name+"-", ""))
}

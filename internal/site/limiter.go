package site

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"moorage.dev/moorage/api/v1alpha1"
)

// Slot is what a task occupies.
type Slot struct {
	// Owner is whose task it is.
	Owner string
	Host  string
	// Storage is empty for a task that allocates nothing.
	Storage string
}

type releasingKey struct{}

// Releasing marks the tasks that are run under the returned context as giving something up, as a detach or a
// deletion does. They go before their owner's others.
func Releasing(ctx context.Context) context.Context {
	return context.WithValue(ctx, releasingKey{}, true)
}

// limiter bounds the tasks in flight on one site. Of the owners who wait, the one with the fewest tasks running goes
// first, and of those the one who was served longest ago.
type limiter struct {
	mu      sync.Mutex
	limits  v1alpha1.SiteLimits
	running []Slot
	waiting []*waiter
	// served holds, by owner, what admissions was at its last one.
	served     map[string]uint64
	admissions uint64
}

type waiter struct {
	slot      Slot
	releasing bool
	admitted  chan struct{}
}

func (l *limiter) setLimits(limits v1alpha1.SiteLimits) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.limits != limits {
		l.limits = limits
		l.admit()
	}
}

// run calls task once there is room for it.
func (l *limiter) run(ctx context.Context, slot Slot, task func() error) error {
	w := l.enter(slot, ctx.Value(releasingKey{}) != nil)
	defer l.leave(w)
	select {
	case <-w.admitted:
		return task()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *limiter) enter(slot Slot, releasing bool) *waiter {
	w := &waiter{slot: slot, releasing: releasing, admitted: make(chan struct{})}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.waiting = append(l.waiting, w)
	l.admit()
	return w
}

func (l *limiter) leave(w *waiter) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i := slices.Index(l.waiting, w); i >= 0 {
		l.waiting = slices.Delete(l.waiting, i, i+1)
		return
	}
	i := slices.Index(l.running, w.slot)
	l.running = slices.Delete(l.running, i, i+1)
	l.admit()
}

func (l *limiter) admit() {
	for len(l.running) < int(l.limits.TasksPerSite) {
		byOwner, byHost, byStorage := map[string]int32{}, map[string]int32{}, map[string]int32{}
		for _, slot := range l.running {
			byOwner[slot.Owner]++
			byHost[slot.Host]++
			byStorage[slot.Storage]++
		}
		next := -1
		for i, w := range l.waiting {
			fits := byHost[w.slot.Host] < l.limits.TasksPerHost && (w.slot.Storage == "" || byStorage[w.slot.Storage] < l.limits.TasksPerStorage)
			if fits && (next < 0 || l.precedes(w, l.waiting[next], byOwner)) {
				next = i
			}
		}
		if next < 0 {
			return
		}
		if l.served == nil {
			l.served = map[string]uint64{}
		}
		l.admissions++
		l.served[l.waiting[next].slot.Owner] = l.admissions
		l.running = append(l.running, l.waiting[next].slot)
		close(l.waiting[next].admitted)
		l.waiting = slices.Delete(l.waiting, next, next+1)
	}
}

// precedes reports whether w goes before one that came earlier. Releasing counts only within an owner, or one who
// deletes much would hold up the others.
func (l *limiter) precedes(w, earlier *waiter, running map[string]int32) bool {
	owner, other := w.slot.Owner, earlier.slot.Owner
	if owner == other {
		return w.releasing && !earlier.releasing
	}
	return cmp.Or(cmp.Compare(running[owner], running[other]), cmp.Compare(l.served[owner], l.served[other])) < 0
}

package site

import (
	"context"
	"slices"
	"sync"

	"moorage.dev/moorage/api/v1alpha1"
)

// Slot is what a task occupies.
type Slot struct {
	// Owner is whose task it is. Of those who wait, the owner with the fewest tasks running goes first.
	Owner string
	Host  string
	// Storage is empty for a task that allocates nothing.
	Storage string
}

// limiter bounds the tasks in flight on one site.
type limiter struct {
	mu      sync.Mutex
	limits  v1alpha1.SiteLimits
	running []Slot
	waiting []*waiter
}

type waiter struct {
	slot     Slot
	admitted chan struct{}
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
	w := l.enter(slot)
	defer l.leave(w)
	select {
	case <-w.admitted:
		return task()
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (l *limiter) enter(slot Slot) *waiter {
	w := &waiter{slot: slot, admitted: make(chan struct{})}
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
			if fits && (next < 0 || byOwner[w.slot.Owner] < byOwner[l.waiting[next].slot.Owner]) {
				next = i
			}
		}
		if next < 0 {
			return
		}
		l.running = append(l.running, l.waiting[next].slot)
		close(l.waiting[next].admitted)
		l.waiting = slices.Delete(l.waiting, next, next+1)
	}
}

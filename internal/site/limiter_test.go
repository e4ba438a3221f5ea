package site

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"moorage.dev/moorage/api/v1alpha1"
)

func admitted(w *waiter) bool {
	select {
	case <-w.admitted:
		return true
	default:
		return false
	}
}

func count(tasks []*waiter, is func(Slot) bool) (n int32) {
	for _, w := range tasks {
		if is(w.slot) {
			n++
		}
	}
	return n
}

// fitting returns the waiting tasks that there is room for.
func fitting(limits v1alpha1.SiteLimits, running, waiting []*waiter) []*waiter {
	return slices.DeleteFunc(slices.Clone(waiting), func(w *waiter) bool {
		return len(running) >= int(limits.TasksPerSite) ||
			count(running, func(s Slot) bool { return s.Host == w.slot.Host }) >= limits.TasksPerHost ||
			count(running, func(s Slot) bool { return s.Storage != "" && s.Storage == w.slot.Storage }) >= limits.TasksPerStorage
	})
}

// nextInTurn says which of the waiting tasks must start now, or -1 if none may. served lists the owners of all that have.
func nextInTurn(limits v1alpha1.SiteLimits, running, waiting []*waiter, served []string) int {
	candidates := fitting(limits, running, waiting)
	if len(candidates) == 0 {
		return -1
	}
	rank := func(w *waiter) []int {
		last := len(served) - 1
		for last >= 0 && served[last] != w.slot.Owner {
			last--
		}
		return []int{int(count(running, func(s Slot) bool { return s.Owner == w.slot.Owner })), last}
	}
	owner := slices.MinFunc(candidates, func(a, b *waiter) int { return slices.Compare(rank(a), rank(b)) }).slot.Owner
	candidates = slices.DeleteFunc(candidates, func(w *waiter) bool { return w.slot.Owner != owner })
	return slices.Index(waiting, candidates[max(0, slices.IndexFunc(candidates, func(w *waiter) bool { return w.releasing }))])
}

// Whatever comes, ends, gives up or is reconfigured, a task starts exactly when it has room and its turn has come.
func TestLimiterProperties(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(from ...string) string { return from[random.IntN(len(from))] }
		var l limiter
		var limits v1alpha1.SiteLimits
		var running, waiting []*waiter
		var served []string
		leave := func(from []*waiter) []*waiter {
			i := random.IntN(len(from))
			l.leave(from[i])
			return slices.Delete(from, i, i+1)
		}
		for step := 0; step < 200 || len(running) > 0; step++ {
			switch action := random.IntN(20); {
			case step == 0 || action == 0:
				limits = v1alpha1.SiteLimits{TasksPerSite: 1 + random.Int32N(8), TasksPerHost: 1 + random.Int32N(4), TasksPerStorage: 1 + random.Int32N(3)}
				l.setLimits(limits)
			case action < 11 && step < 200:
				waiting = append(waiting, l.enter(Slot{Owner: pick("a", "a", "b", "c"), Host: pick("pve1", "pve2", "pve3"), Storage: pick("", "fast", "slow")}, action < 3))
			case action == 11 && len(waiting) > 0:
				waiting = leave(waiting)
			case len(running) > 0:
				running = leave(running)
			}
			at := fmt.Sprintf("seed %d, step %d", seed, step)
			for i := nextInTurn(limits, running, waiting, served); i >= 0; i = nextInTurn(limits, running, waiting, served) {
				require.True(t, admitted(waiting[i]), "%s: %v waits though it is its turn", at, waiting[i].slot)
				running, served = append(running, waiting[i]), append(served, waiting[i].slot.Owner)
				waiting = slices.Delete(waiting, i, i+1)
			}
			require.False(t, slices.ContainsFunc(waiting, admitted), "%s: a task started past a limit or out of turn", at)
		}
		require.Empty(t, waiting, "seed %d: a task never started", seed)
	}
}

func TestFailedAndCancelledTasksFreeTheirSlot(t *testing.T) {
	var l limiter
	l.setLimits(v1alpha1.SiteLimits{TasksPerSite: 1, TasksPerHost: 1, TasksPerStorage: 1})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	failure := errors.New("the task failed")
	assert.Equal(t, failure, l.run(t.Context(), Slot{}, func() error {
		assert.ErrorIs(t, l.run(cancelled, Slot{}, func() error { return nil }), context.Canceled)
		return failure
	}))
	assert.True(t, admitted(l.enter(Slot{}, false)))
}

func TestOneSlotIsSharedInTurn(t *testing.T) {
	var l limiter
	l.setLimits(v1alpha1.SiteLimits{TasksPerSite: 1, TasksPerHost: 1, TasksPerStorage: 1})
	running := l.enter(Slot{Owner: "big"}, false)
	for range 500 {
		l.enter(Slot{Owner: "big"}, false)
	}
	deletion, second := l.enter(Slot{Owner: "big"}, true), l.enter(Slot{Owner: "big"}, true)
	small := l.enter(Slot{Owner: "small"}, false)
	for _, next := range []*waiter{small, deletion, second} {
		l.leave(running)
		require.True(t, admitted(next))
		running = next
	}
}

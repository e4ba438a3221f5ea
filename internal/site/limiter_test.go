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

// nextInTurn says which of the waiting tasks must start now, or -1 if none may.
func nextInTurn(limits v1alpha1.SiteLimits, running, waiting []*waiter) int {
	next, fewest := -1, limits.TasksPerSite
	for i, w := range waiting {
		full := len(running) >= int(limits.TasksPerSite) ||
			count(running, func(s Slot) bool { return s.Host == w.slot.Host }) >= limits.TasksPerHost ||
			count(running, func(s Slot) bool { return s.Storage != "" && s.Storage == w.slot.Storage }) >= limits.TasksPerStorage
		if owned := count(running, func(s Slot) bool { return s.Owner == w.slot.Owner }); !full && owned < fewest {
			next, fewest = i, owned
		}
	}
	return next
}

// Whatever comes, ends, gives up or is reconfigured, a task starts exactly when it has room and its turn has come.
func TestLimiterProperties(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(from ...string) string { return from[random.IntN(len(from))] }
		var l limiter
		var limits v1alpha1.SiteLimits
		var running, waiting []*waiter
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
				waiting = append(waiting, l.enter(Slot{Owner: pick("a", "a", "b", "c"), Host: pick("pve1", "pve2", "pve3"), Storage: pick("", "fast", "slow")}))
			case action == 11 && len(waiting) > 0:
				waiting = leave(waiting)
			case len(running) > 0:
				running = leave(running)
			}
			at := fmt.Sprintf("seed %d, step %d", seed, step)
			for i := nextInTurn(limits, running, waiting); i >= 0; i = nextInTurn(limits, running, waiting) {
				require.True(t, admitted(waiting[i]), "%s: %v waits though it is its turn", at, waiting[i].slot)
				running = append(running, waiting[i])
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
	assert.True(t, admitted(l.enter(Slot{})))
}

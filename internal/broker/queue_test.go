package broker

import (
	"context"
	"errors"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sync/semaphore"
)

// tally runs a queue on synctest's clock, and counts each task's attempts.
type tally struct {
	*queue
	mu   sync.Mutex
	runs map[string]int
}

func newTally(t *testing.T, run func(context.Context, task) error) *tally {
	return newSharingTally(t, semaphore.NewWeighted(spareWorkers), run)
}

func newSharingTally(t *testing.T, spare *semaphore.Weighted, run func(context.Context, task) error) *tally {
	c := &tally{runs: map[string]int{}}
	c.queue = newQueue(t.Context(), spare, func(ctx context.Context, t task) error {
		c.mu.Lock()
		c.runs[t.name]++
		c.mu.Unlock()
		return run(ctx, t)
	})
	t.Cleanup(c.wait)
	return c
}

func (c *tally) of(name string) int {
	synctest.Wait()
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.runs[name]
}

func TestAFloodThatHangsHoldsUpNoDetach(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newTally(t, func(ctx context.Context, t task) error {
			if t.kind == claims {
				<-ctx.Done()
			}
			return ctx.Err()
		})
		for i := range 2 * laneWidth {
			q.add(claims.named(strconv.Itoa(i)), ordinary)
		}
		assert.Equal(t, 1, q.of(strconv.Itoa(laneWidth-1)))
		assert.Zero(t, q.of(strconv.Itoa(laneWidth)))

		q.add(attachments.named("a"), ordinary)
		assert.Zero(t, q.of("a"))
		q.add(attachments.named("a"), releasing)
		assert.Equal(t, 1, q.of("a"))
		q.add(claims.named("0"), releasing)
		assert.Equal(t, 1, q.of("0"), "one object never has two tasks running")

		time.Sleep(taskTimeout)
		assert.Equal(t, 2, q.of("0"))
		assert.Equal(t, 1, q.of(strconv.Itoa(2*laneWidth-1)))
		time.Sleep(2 * taskTimeout)
		assert.Equal(t, 1, q.of("a"), "its place in the first lane is void")
	})
}

func TestFloodsShareTheSpareWorkersAndLeaveEachClusterItsOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		spare, answer := semaphore.NewWeighted(spareWorkers), make(chan struct{})
		flood := func() *tally {
			q := newSharingTally(t, spare, func(context.Context, task) error { <-answer; return nil })
			for i := range laneWidth {
				q.add(claims.named(strconv.Itoa(i)), ordinary)
			}
			return q
		}
		first, second, third := flood(), flood(), flood()
		synctest.Wait()
		assert.Len(t, first.runs, laneWidth)
		assert.Len(t, second.runs, 2*ownWorkers+spareWorkers-laneWidth)
		assert.Len(t, third.runs, ownWorkers)
		third.add(attachments.named("a"), releasing)
		assert.Equal(t, 1, third.of("a"))

		close(answer)
		assert.Equal(t, 1, third.of(strconv.Itoa(laneWidth-1)))
		assert.True(t, spare.TryAcquire(spareWorkers), "all are given back")
	})
}

func TestRetries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := newTally(t, func(_ context.Context, t task) error {
			if t.name == "waits" {
				return waitFor(classes.named("fast"), "no class")
			}
			return errors.New("no space")
		})
		for range 10 {
			q.add(claims.named("fails"), ordinary)
			assert.Equal(t, 1, q.of("fails"), "changes do not cut a pause short")
		}
		q.add(claims.named("waits"), ordinary)
		time.Sleep(time.Hour + time.Millisecond)
		failed, waited := q.of("fails"), q.of("waits")
		assert.InDelta(t, int(time.Hour/slowestRetry), failed, 10)

		q.changed(classes.named("slow"))
		assert.Equal(t, waited, q.of("waits"))
		q.changed(classes.named("fast"))
		assert.Equal(t, waited+1, q.of("waits"))
		q.add(claims.named("fails"), releasing)
		assert.Equal(t, failed+1, q.of("fails"))
	})
}

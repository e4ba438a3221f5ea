package broker

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// laneWidth is how many of a cluster's tasks run at once in each lane. The site's limits are what bounds Proxmox.
	laneWidth = 128
	// Each lane has ownWorkers whatever other clusters do, and borrows the rest from spareWorkers, which all share.
	// A task mostly waits, but takes about 40 KiB meanwhile.
	ownWorkers, spareWorkers = 4, 192
	// A task that fails is repeated ever more slowly, between these two.
	firstRetry, slowestRetry = 50 * time.Millisecond, 10 * time.Second
	// taskTimeout ends one attempt. Work that takes longer, such as a copy, is found again by the next.
	taskTimeout = 2 * time.Minute
)

// A lane has workers of its own, so what gives something up never waits behind what asks for more.
type lane int

const (
	ordinary lane = iota
	releasing
)

type stage int

const (
	resting stage = iota
	queued
	running
)

type entry struct {
	stage stage
	lane  lane
	// again is set when the object changes while its task runs.
	again bool
	// A task that has failed rests until its timer, or until what it awaits changes.
	delay  time.Duration
	timer  *time.Timer
	awaits *task
}

// queue runs one cluster's tasks, each one at a time. It needs no worker of another cluster's, and has none while
// idle, so a cluster that floods or hangs stops only itself.
type queue struct {
	ctx     context.Context
	run     func(context.Context, task) error
	workers sync.WaitGroup
	spare   *semaphore.Weighted

	mu      sync.Mutex
	entries map[task]*entry
	waiters map[task]map[task]bool
	lines   [2][]task
	busy    [2]int
}

func newQueue(ctx context.Context, spare *semaphore.Weighted, run func(context.Context, task) error) *queue {
	return &queue{ctx: ctx, run: run, spare: spare, entries: map[task]*entry{}, waiters: map[task]map[task]bool{}}
}

// add asks for a task. A change does not cut short the pause after a failure, or a task that reports its failure on
// its object would spin; only a move to the releasing lane does.
func (q *queue) add(t task, l lane) {
	q.mu.Lock()
	defer q.mu.Unlock()
	e := q.entries[t]
	if e == nil {
		q.entries[t] = &entry{lane: l}
		q.enqueue(t)
		return
	}
	promoted := l > e.lane
	e.lane = max(e.lane, l)
	switch {
	case e.stage == running:
		e.again = true
	case promoted, e.stage == resting && e.awaits != nil:
		q.enqueue(t)
	}
}

// changed wakes the tasks that await an object.
func (q *queue) changed(object task) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for t := range q.waiters[object] {
		q.enqueue(t)
	}
}

func (q *queue) enqueue(t task) {
	e := q.entries[t]
	if e.timer != nil {
		e.timer.Stop()
	}
	if e.awaits != nil {
		if delete(q.waiters[*e.awaits], t); len(q.waiters[*e.awaits]) == 0 {
			delete(q.waiters, *e.awaits)
		}
	}
	e.stage, e.timer, e.awaits = queued, nil, nil
	q.lines[e.lane] = append(q.lines[e.lane], t)
	q.dispatch(e.lane)
}

func (q *queue) dispatch(l lane) {
	for len(q.lines[l]) > 0 && q.busy[l] < laneWidth && q.ctx.Err() == nil {
		t := q.lines[l][0]
		e := q.entries[t]
		if e == nil || e.stage != queued || e.lane != l { // It has moved to the other lane.
			q.lines[l] = q.lines[l][1:]
			continue
		}
		if q.busy[l] >= ownWorkers && !q.spare.TryAcquire(1) {
			return // The end of one of its own tasks brings the next attempt.
		}
		q.lines[l] = q.lines[l][1:]
		e.stage, e.again = running, false
		q.busy[l]++
		q.workers.Go(func() {
			ctx, cancel := context.WithTimeout(q.ctx, taskTimeout)
			defer cancel()
			q.finish(t, l, q.run(ctx, t))
		})
	}
}

func (q *queue) finish(t task, l lane, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.busy[l]--; q.busy[l] >= ownWorkers {
		q.spare.Release(1)
	}
	defer q.dispatch(l)
	e := q.entries[t]
	waiting, isWaiting := errors.AsType[*waitError](err)
	switch {
	case e.again && (err == nil || isWaiting || e.lane != l):
		q.enqueue(t)
		return
	case err == nil:
		delete(q.entries, t)
		return
	case isWaiting:
		e.awaits = &waiting.on
		if q.waiters[waiting.on] == nil {
			q.waiters[waiting.on] = map[task]bool{}
		}
		q.waiters[waiting.on][t] = true
	}
	e.stage, e.delay = resting, min(max(2*e.delay, firstRetry), slowestRetry)
	e.timer = time.AfterFunc(e.delay, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		if q.entries[t] == e && e.stage == resting {
			q.enqueue(t)
		}
	})
}

// wait returns once the queue's context has ended and its tasks have too.
func (q *queue) wait() {
	<-q.ctx.Done()
	q.mu.Lock() // Whoever holds it now may be starting the last task.
	q.lines = [2][]task{}
	q.mu.Unlock()
	q.workers.Wait()
}

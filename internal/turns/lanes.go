package turns

import (
	"context"
	"slices"
	"sync"

	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// reservePerTenant is how many lanes a tenant may have at work before it gets no more of the reserve.
const reservePerTenant = 8

// A Lane is one sort of one tenant's work. A request never waits behind those of another lane.
type Lane struct{ Tenant, Work string }

// Lanes is a reconciler that shares a controller's workers. A lane has at most its width of them, and half are a
// reserve for lanes that have none. A request without a place gives its worker back, and is queued again when it
// inherits one. Lanes must also be one of the controller's sources.
type Lanes struct {
	next           reconcile.Reconciler
	workers, width int
	laneOf         func(context.Context, ctrl.Request) Lane
	queue          workqueue.TypedRateLimitingInterface[ctrl.Request]

	mu    sync.Mutex
	total int
	busy  map[Lane]int
	// active counts each tenant's busy lanes.
	active map[string]int
	// lines are in the order in which they were last served.
	lines   []*line
	waiting map[ctrl.Request]Lane
	// heirs have been queued again, and count as busy.
	heirs map[ctrl.Request]Lane
}

type line struct {
	lane     Lane
	requests []ctrl.Request
}

// NewLanes wraps the reconciler of a controller that has this many workers.
func NewLanes(next reconcile.Reconciler, workers, width int, laneOf func(context.Context, ctrl.Request) Lane) *Lanes {
	return &Lanes{
		next: next, workers: workers, width: width, laneOf: laneOf,
		busy: map[Lane]int{}, active: map[string]int{}, waiting: map[ctrl.Request]Lane{}, heirs: map[ctrl.Request]Lane{},
	}
}

// Start takes the controller's queue, as a source does before any reconcile.
func (l *Lanes) Start(_ context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
	l.queue = queue
	return nil
}

// String is how the controller's log names the source.
func (l *Lanes) String() string { return "lanes" }

// Reconcile passes a request on if its lane has room.
func (l *Lanes) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	lane, admitted := l.enter(req, l.laneOf(ctx, req))
	if !admitted {
		// A plain return would reset the back-off of an object that keeps failing.
		return ctrl.Result{Requeue: l.queue.NumRequeues(req) > 0}, nil //nolint:staticcheck // RequeueAfter has no back-off.
	}
	defer l.leave(lane)
	return l.next.Reconcile(ctx, req)
}

func (l *Lanes) enter(req ctrl.Request, lane Lane) (_ Lane, admitted bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if inherited, ok := l.heirs[req]; ok {
		delete(l.heirs, req)
		return inherited, true
	}
	if was, ok := l.waiting[req]; ok {
		if was == lane {
			return lane, false
		}
		l.stopWaiting(req)
	}
	if l.hasRoom(lane) {
		l.occupy(lane)
		return lane, true
	}
	i := l.lineOf(lane)
	if i < 0 {
		i, l.lines = len(l.lines), append(l.lines, &line{lane: lane})
	}
	l.waiting[req], l.lines[i].requests = lane, append(l.lines[i].requests, req)
	return lane, false
}

func (l *Lanes) hasRoom(lane Lane) bool {
	if l.total < l.workers/2 {
		return l.busy[lane] < l.width
	}
	return l.busy[lane] == 0 && l.active[lane.Tenant] < reservePerTenant && l.total < l.workers
}

func (l *Lanes) occupy(lane Lane) {
	l.total++
	if l.busy[lane]++; l.busy[lane] == 1 {
		l.active[lane.Tenant]++
	}
}

func (l *Lanes) vacate(lane Lane) {
	l.total--
	if l.busy[lane]--; l.busy[lane] > 0 {
		return
	}
	delete(l.busy, lane)
	if l.active[lane.Tenant]--; l.active[lane.Tenant] == 0 {
		delete(l.active, lane.Tenant)
	}
}

func (l *Lanes) lineOf(lane Lane) int {
	return slices.IndexFunc(l.lines, func(candidate *line) bool { return candidate.lane == lane })
}

// stopWaiting takes a request out of its line, which goes to the back.
func (l *Lanes) stopWaiting(req ctrl.Request) {
	i := l.lineOf(l.waiting[req])
	left := l.lines[i]
	delete(l.waiting, req)
	l.lines = slices.Delete(l.lines, i, i+1)
	if left.requests = slices.DeleteFunc(left.requests, func(other ctrl.Request) bool { return other == req }); len(left.requests) > 0 {
		l.lines = append(l.lines, left)
	}
}

// leave hands the room that it makes to the lanes with the fewest workers.
func (l *Lanes) leave(lane Lane) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.vacate(lane)
	for {
		var next *line
		for _, candidate := range l.lines {
			if l.hasRoom(candidate.lane) && (next == nil || l.busy[candidate.lane] < l.busy[next.lane]) {
				next = candidate
			}
		}
		if next == nil {
			return
		}
		heir := next.requests[0]
		l.stopWaiting(heir)
		l.occupy(next.lane)
		l.heirs[heir] = next.lane
		l.queue.Add(heir)
	}
}

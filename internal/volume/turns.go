package volume

import (
	"context"
	"sync"

	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// A lane is one tenant's making and freeing of disks, or the rest of its work, which must not queue behind that.
type lane struct {
	tenant     string
	allocating bool
}

// turns keeps one tenant from holding all of a controller's workers. A request whose lane is full gives its worker
// back, and is queued again when it inherits a place.
type turns struct {
	next   reconcile.Reconciler
	width  int
	laneOf func(context.Context, ctrl.Request) lane
	queue  workqueue.TypedRateLimitingInterface[ctrl.Request]

	mu      sync.Mutex
	busy    map[lane]int
	lines   map[lane][]ctrl.Request
	waiting map[ctrl.Request]bool
	// heirs have been queued again, and count as busy.
	heirs map[ctrl.Request]lane
}

func newTurns(next reconcile.Reconciler, width int, laneOf func(context.Context, ctrl.Request) lane) *turns {
	return &turns{
		next: next, width: width, laneOf: laneOf,
		busy: map[lane]int{}, lines: map[lane][]ctrl.Request{}, waiting: map[ctrl.Request]bool{}, heirs: map[ctrl.Request]lane{},
	}
}

// Start takes the controller's queue, as a source does before any reconcile.
func (t *turns) Start(_ context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
	t.queue = queue
	return nil
}

func (t *turns) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	l, admitted := t.enter(req, t.laneOf(ctx, req))
	if !admitted {
		// A plain return would reset the back-off of an entry that keeps failing.
		return ctrl.Result{Requeue: t.queue.NumRequeues(req) > 0}, nil //nolint:staticcheck // RequeueAfter has no back-off.
	}
	defer t.leave(l)
	return t.next.Reconcile(ctx, req)
}

func (t *turns) enter(req ctrl.Request, l lane) (_ lane, admitted bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if inherited, ok := t.heirs[req]; ok {
		delete(t.heirs, req)
		return inherited, true
	}
	if t.busy[l] < t.width {
		t.busy[l]++
		return l, true
	}
	if !t.waiting[req] {
		t.waiting[req], t.lines[l] = true, append(t.lines[l], req)
	}
	return l, false
}

func (t *turns) leave(l lane) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if line := t.lines[l]; len(line) > 0 {
		t.heirs[line[0]], t.lines[l] = l, line[1:]
		delete(t.waiting, line[0])
		t.queue.Add(line[0])
	} else if t.busy[l]--; t.busy[l] == 0 {
		delete(t.busy, l)
		delete(t.lines, l)
	}
}

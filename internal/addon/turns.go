package addon

import (
	"context"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// turnsPerNamespace keeps one tenant's clusters from taking all the workers.
const turnsPerNamespace = 3

// turns lets each cluster have one operation at a time, so one that hangs holds one worker.
type turns struct {
	mu      sync.Mutex
	running map[client.ObjectKey]context.CancelFunc
}

// take does the work now, or returns errBusy. So it does for work that was interrupted.
func (t *turns) take(ctx context.Context, cluster client.ObjectKey, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if !t.begin(cluster, cancel) {
		return errBusy
	}
	defer t.end(cluster)
	if err := work(ctx); ctx.Err() == nil {
		return err
	}
	return errBusy
}

func (t *turns) begin(cluster client.ObjectKey, cancel context.CancelFunc) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	neighbours := 0
	for other := range t.running {
		if other.Namespace == cluster.Namespace {
			neighbours++
		}
	}
	if t.running[cluster] != nil || neighbours >= turnsPerNamespace {
		return false
	}
	if t.running == nil {
		t.running = map[client.ObjectKey]context.CancelFunc{}
	}
	t.running[cluster] = cancel
	return true
}

func (t *turns) end(cluster client.ObjectKey) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.running, cluster)
}

func (t *turns) interrupt(cluster client.ObjectKey) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if cancel := t.running[cluster]; cancel != nil {
		cancel()
	}
}

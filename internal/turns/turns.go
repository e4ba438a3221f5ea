// Package turns shares a controller's workers between tenants, who can flood it or make its work hang. Lanes is for
// whole reconciles. Turns is for a part of one that must have a cluster to itself, and may have to be interrupted.
package turns

import (
	"context"
	"errors"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// perNamespace keeps one tenant's clusters from taking all the workers.
	perNamespace = 3
	// RetryDelay is when to ask again after ErrBusy.
	RetryDelay = 250 * time.Millisecond
)

// ErrBusy means that the work is still to be done.
var ErrBusy = errors.New("not this cluster's turn")

// Turns lets each cluster have one operation at a time, so one that hangs holds one worker. The zero value is ready.
type Turns struct {
	mu      sync.Mutex
	running map[client.ObjectKey]context.CancelFunc
}

// Take does the work now, or returns ErrBusy. So it does for work that was interrupted.
func (t *Turns) Take(ctx context.Context, cluster client.ObjectKey, work func(context.Context) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if !t.begin(cluster, cancel) {
		return ErrBusy
	}
	defer t.end(cluster)
	if err := work(ctx); ctx.Err() == nil {
		return err
	}
	return ErrBusy
}

func (t *Turns) begin(cluster client.ObjectKey, cancel context.CancelFunc) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	neighbours := 0
	for other := range t.running {
		if other.Namespace == cluster.Namespace {
			neighbours++
		}
	}
	if t.running[cluster] != nil || neighbours >= perNamespace {
		return false
	}
	if t.running == nil {
		t.running = map[client.ObjectKey]context.CancelFunc{}
	}
	t.running[cluster] = cancel
	return true
}

func (t *Turns) end(cluster client.ObjectKey) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.running, cluster)
}

// Interrupt cancels the work in a cluster, if there is any.
func (t *Turns) Interrupt(cluster client.ObjectKey) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if cancel := t.running[cluster]; cancel != nil {
		cancel()
	}
}

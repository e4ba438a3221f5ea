package talosguest

import (
	"context"
	"os"
	"sync"
)

// controlPlanes is what the control-plane guests of one simulator would tell each other over the network.
type controlPlanes struct {
	findKubernetes func(context.Context, string) (string, error)

	mu       sync.Mutex
	running  []*controlPlane
	clusters []*etcdCluster
	// changed is closed when a guest starts, stops or joins, and when an API server comes up or goes.
	changed chan struct{}
}

// change applies f, and wakes all guests.
func (a *controlPlanes) change(f func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	f()
	if a.changed != nil {
		close(a.changed)
		a.changed = nil
	}
}

// await reports whether holds, which is called with the lock, became true before ctx ended.
func (a *controlPlanes) await(ctx context.Context, holds func() bool) bool {
	for ctx.Err() == nil {
		a.mu.Lock()
		if a.changed == nil {
			a.changed = make(chan struct{})
		}
		done, changed := holds(), a.changed
		a.mu.Unlock()
		if done {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return false
}

// while runs work each time that holds becomes true, until it is false again.
func (a *controlPlanes) while(ctx context.Context, holds func() bool, work func(context.Context)) {
	for a.await(ctx, holds) {
		spell, end := context.WithCancel(ctx)
		var working sync.WaitGroup
		working.Go(func() { work(spell) })
		a.await(ctx, func() bool { return !holds() })
		end()
		working.Wait()
	}
}

// discard removes the clusters' data, once no guest runs.
func (a *controlPlanes) discard() {
	for _, c := range a.clusters {
		_ = os.RemoveAll(c.dir)
	}
}

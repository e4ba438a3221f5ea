package volume

import (
	"context"
	"sync"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// locks are mutexes by name. One that nobody holds takes no memory.
type locks struct {
	mu   sync.Mutex
	held map[string]chan struct{}
}

// try takes a lock and returns its unlock, or else a channel that is closed once it is free.
func (l *locks) try(name string) (unlock func(), free <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if released, ok := l.held[name]; ok {
		return nil, released
	}
	if l.held == nil {
		l.held = map[string]chan struct{}{}
	}
	released := make(chan struct{})
	l.held[name] = released
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		delete(l.held, name)
		close(released)
	}, nil
}

func (l *locks) take(ctx context.Context, name string) (unlock func(), err error) {
	for {
		unlock, free := l.try(name)
		if unlock != nil {
			return unlock, nil
		}
		select {
		case <-free:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func entryLock(kind string, key client.ObjectKey) string { return kind + "/" + key.String() }

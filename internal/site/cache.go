package site

import (
	"context"
	"sync"
	"time"
)

// failureAge is how long a failed read stands, so that a thousand waiting machines ask a dead host once.
const failureAge = 2 * time.Second

// cache shares reads between reconciles. Concurrent callers wait for one read.
type cache[K comparable, V any] struct {
	mu      sync.Mutex
	entries map[K]*cacheEntry[V]
}

type cacheEntry[V any] struct {
	mu    sync.Mutex
	at    time.Time
	value V
	err   error
}

func (c *cache[K, V]) get(ctx context.Context, key K, maxAge time.Duration, read func() (V, error)) (V, error) {
	asked := time.Now()
	c.mu.Lock()
	if c.entries == nil {
		c.entries = map[K]*cacheEntry[V]{}
	}
	entry := c.entries[key]
	if entry == nil {
		entry = &cacheEntry[V]{}
		c.entries[key] = entry
	}
	c.mu.Unlock()

	entry.mu.Lock()
	defer entry.mu.Unlock()
	if entry.err != nil {
		maxAge = min(maxAge, failureAge)
	}
	if entry.at.After(asked.Add(-maxAge)) {
		return entry.value, entry.err
	}
	began := time.Now()
	value, err := read()
	if ctx.Err() != nil {
		return value, ctx.Err() // One caller's cancellation is not the others' answer.
	}
	entry.at, entry.value, entry.err = began, value, err
	if err != nil {
		entry.at = time.Now()
	}
	return value, err
}

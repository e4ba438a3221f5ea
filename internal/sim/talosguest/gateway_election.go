package talosguest

import (
	"slices"
	"sync"
)

// heartbeats stands for what gateways tell each other. A VPC's key is a secret, so those of two simulators never meet.
var heartbeats election

type election struct {
	mu    sync.Mutex
	peers []*peer
}

type peer struct {
	key               string
	retiring, holding bool
	interrupt         func()
}

// watch reports whether p has the floating addresses, and calls interrupt when that changes.
func (e *election) watch(p *peer, interrupt func()) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	p.interrupt = interrupt
	return p.holding
}

// change takes p out of the running if key is empty. The addresses move only from a gateway that is gone or retiring.
func (e *election) change(p *peer, key string, retiring bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.peers = slices.DeleteFunc(e.peers, func(other *peer) bool { return other == p })
	if p.key, p.retiring = key, retiring; key != "" {
		e.peers = append(e.peers, p)
	} else {
		p.holding = false
	}
	best := map[string]*peer{}
	for _, other := range e.peers {
		if b := best[other.key]; b == nil || b.retiring && !other.retiring || b.retiring == other.retiring && other.holding {
			best[other.key] = other
		}
	}
	for _, other := range e.peers {
		if holding := best[other.key] == other; holding != other.holding {
			other.holding = holding
			other.interrupt()
		}
	}
}

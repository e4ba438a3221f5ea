package machine

import (
	"slices"
	"sync"
)

// migrationsPerHost leaves a drained host the bandwidth to finish each migration, and task slots for other work.
const migrationsPerHost = 2

// moves holds the machines that are migrating, so that their room on the target is not promised twice.
type moves struct {
	mu sync.Mutex
	of map[mover]*move
	// replacing is held from the look at a pool until one of its machines is deleted.
	replacing sync.Mutex
}

type mover struct {
	tenant string
	vmid   int32
}

type move struct {
	site, from, to string
	// ended is set until the cache shows the machine on its new host.
	ended bool
}

// crowded reports whether enough machines are leaving a host.
func (m *moves) crowded(site, host string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.leaving(site, host) >= migrationsPerHost
}

func (m *moves) leaving(site, host string) (count int) {
	for _, other := range m.of {
		if other.site == site && other.from == host && !other.ended {
			count++
		}
	}
	return count
}

// begin admits a migration, unless its host is crowded.
func (m *moves) begin(who mover, next move) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.leaving(next.site, next.from) >= migrationsPerHost {
		return false
	}
	if m.of == nil {
		m.of = map[mover]*move{}
	}
	m.of[who] = &next
	return true
}

func (m *moves) end(who mover) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if ending := m.of[who]; ending != nil {
		ending.ended = true
	}
}

func (m *moves) forget(who mover) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.of, who)
}

// applyTo returns reservations with each migrating machine on its target.
func (m *moves) applyTo(reservations []reservation) []reservation {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.of) == 0 {
		return reservations
	}
	moved := slices.Clone(reservations)
	for i, r := range moved {
		if under := m.of[mover{r.tenant, r.vmid}]; under != nil && under.from == r.host {
			moved[i].host = under.to
		}
	}
	return moved
}

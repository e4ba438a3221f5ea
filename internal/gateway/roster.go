package gateway

import (
	"crypto/sha256"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/internal/gateway/protocol"
)

const (
	// silentAfter lets a gateway miss one call.
	silentAfter = 2*protocol.SyncWait + 5*time.Second
	// bootTime is how long the first call may take.
	bootTime = 5 * time.Minute
)

// roster is where the controller leaves each gateway's Config, and the server each one's Report. It is only in memory:
// after a restart both are there again within moments.
type roster struct {
	// wake asks for a reconcile of a VPC.
	wake func(vpc client.ObjectKey)

	mu sync.Mutex
	// byVPC is keyed by a gateway's name next.
	byVPC   map[client.ObjectKey]map[string]*entry
	byToken map[[sha256.Size]byte]*entry
}

type entry struct {
	vpc    client.ObjectKey
	token  [sha256.Size]byte
	config protocol.Config
	// changed is closed, and replaced, when config changes or the entry is dropped.
	changed chan struct{}

	contact  contact
	deadline *time.Timer
}

// contact is what is known of a running gateway. With neither heard nor silent set, it is too early to tell.
type contact struct {
	protocol.Report
	heard, silent bool
}

// publish makes these the only gateways of the VPC. configs is keyed by token.
func (r *roster) publish(vpc client.ObjectKey, configs map[string]protocol.Config) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byVPC == nil {
		r.byVPC, r.byToken = map[client.ObjectKey]map[string]*entry{}, map[[sha256.Size]byte]*entry{}
	}
	entries := map[string]*entry{}
	for token, config := range configs {
		key := sha256.Sum256([]byte(token))
		e := r.byToken[key]
		if e == nil {
			e = &entry{vpc: vpc, token: key, changed: make(chan struct{})}
			e.deadline = time.AfterFunc(bootTime, func() { r.note(e, contact{silent: true}) })
			r.byToken[key] = e
		}
		if entries[config.Name] = e; e.config.Version != config.Version {
			e.config = config
			e.signal()
		}
	}
	for name, e := range r.byVPC[vpc] {
		if entries[name] != e {
			e.deadline.Stop()
			e.signal()
			delete(r.byToken, e.token)
		}
	}
	if r.byVPC[vpc] = entries; len(entries) == 0 {
		delete(r.byVPC, vpc)
	}
}

func (e *entry) signal() {
	close(e.changed)
	e.changed = make(chan struct{})
}

// find returns nil for an unknown token.
func (r *roster) find(token string) (*entry, protocol.Config, <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	e := r.byToken[sha256.Sum256([]byte(token))]
	if e == nil {
		return nil, protocol.Config{}, nil
	}
	return e, e.config, e.changed
}

func (r *roster) note(e *entry, c contact) {
	r.mu.Lock()
	changed := e.contact != c
	if e.contact = c; c.heard {
		e.deadline.Reset(silentAfter)
	}
	r.mu.Unlock()
	if changed {
		r.wake(e.vpc)
	}
}

func (r *roster) contact(vpc client.ObjectKey, name string) contact {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e := r.byVPC[vpc][name]; e != nil {
		return e.contact
	}
	return contact{}
}

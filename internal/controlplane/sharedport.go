package controlplane

import (
	"context"
	"maps"
	"net"
	"net/netip"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"

	"moorage.dev/moorage/internal/condition"
)

var everywhere = netip.IPv4Unspecified()

// sharedPort runs a service whose port is the same for all clusters, on one listener for each address. E is what the
// service knows of a cluster.
type sharedPort[E any] struct {
	name string
	port uint16
	// serve runs until its context ends. entries returns those of the clusters that listen there.
	serve func(ctx context.Context, listener net.Listener, entries func() []E) error

	// changing guards listeners. It is apart from mu because closing a listener waits for its calls, which take mu.
	changing  sync.Mutex
	listeners map[netip.Addr]*portListener

	mu      sync.RWMutex
	members map[types.NamespacedName]portMember[E]
}

type portMember[E any] struct {
	listen netip.Addr
	entry  E
}

type portListener struct {
	cancel context.CancelFunc
	done   chan struct{}
}

// add adds or updates a cluster, and listens for it.
func (p *sharedPort[E]) add(ctx context.Context, key types.NamespacedName, listen netip.Addr, entry E) error {
	p.changing.Lock()
	defer p.changing.Unlock()
	p.mu.Lock()
	if p.members == nil {
		p.members, p.listeners = map[types.NamespacedName]portMember[E]{}, map[netip.Addr]*portListener{}
	}
	p.members[key] = portMember[E]{listen, entry}
	p.mu.Unlock()
	return p.adjust(ctx)[listen]
}

// forget removes a cluster, and closes a listener that only it needed.
func (p *sharedPort[E]) forget(key types.NamespacedName) {
	p.changing.Lock()
	defer p.changing.Unlock()
	p.mu.Lock()
	delete(p.members, key)
	p.mu.Unlock()
	p.adjust(context.Background())
}

func (p *sharedPort[E]) close() {
	p.changing.Lock()
	defer p.changing.Unlock()
	p.closeAllBut(nil)
}

// adjust makes the listeners those that the members need, and returns why any is missing. A listener on every address
// cannot stand beside others on the same port, so it takes their place.
func (p *sharedPort[E]) adjust(ctx context.Context) map[netip.Addr]error {
	wanted := map[netip.Addr]error{}
	for _, member := range p.members {
		wanted[member.listen] = nil
	}
	if _, ok := wanted[everywhere]; ok {
		p.closeAllBut([]netip.Addr{everywhere})
		if wanted[everywhere] = p.listen(ctx, everywhere); wanted[everywhere] == nil {
			return nil
		}
	}
	p.closeAllBut(slices.Collect(maps.Keys(wanted)))
	for address := range wanted {
		if address != everywhere {
			wanted[address] = p.listen(ctx, address)
		}
	}
	return wanted
}

func (p *sharedPort[E]) closeAllBut(keep []netip.Addr) {
	for address, listener := range p.listeners {
		if !slices.Contains(keep, address) {
			listener.cancel()
			<-listener.done
			delete(p.listeners, address)
		}
	}
}

func (p *sharedPort[E]) listen(ctx context.Context, address netip.Addr) error {
	if old := p.listeners[address]; old != nil {
		select {
		case <-old.done:
		default:
			return nil
		}
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", netip.AddrPortFrom(address, p.port).String())
	if err != nil {
		return err
	}
	// The listener outlives this reconcile, and serves other clusters than the one in its logger.
	log := ctrl.Log.WithName(p.name)
	serving, cancel := context.WithCancel(ctrl.LoggerInto(context.Background(), log))
	done := make(chan struct{})
	p.listeners[address] = &portListener{cancel: cancel, done: done}
	go func() {
		defer close(done)
		defer cancel()
		if err := p.serve(serving, listener, func() []E { return p.entriesAt(address) }); err != nil {
			log.Error(err, "The service stopped", "address", listener.Addr())
		}
	}()
	return nil
}

func (p *sharedPort[E]) entriesAt(address netip.Addr) (entries []E) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	for _, member := range p.members {
		if address == everywhere || address == member.listen {
			entries = append(entries, member.entry)
		}
	}
	return entries
}

func portInUse(reason, purpose string, at netip.AddrPort) error {
	return condition.Blocked(reason, "workers %s at %s, which is in use; stop the program that listens there, or give Moorage an address of its own",
		purpose, at).Polled()
}

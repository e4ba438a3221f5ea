package controlplane

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"sync"
	"syscall"

	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
	"moorage.dev/moorage/internal/talos"
)

// addressIndex finds ProxmoxMachines by their IP addresses.
const addressIndex = "controlplane.moorage.dev/address"

var everywhere = netip.IPv4Unspecified()

// trustService runs Talos's certificate service for all clusters, on one listener for each address.
type trustService struct {
	port uint16
	// clustersAt returns the clusters that have a machine at an address.
	clustersAt func(context.Context, netip.Addr) ([]types.NamespacedName, error)

	// changing guards listeners. It is apart from mu because closing a listener waits for its calls, which take mu.
	changing  sync.Mutex
	listeners map[netip.Addr]*trustListener

	mu      sync.RWMutex
	entries map[types.NamespacedName]trustEntry
}

// trustEntry is one cluster's part in the service.
type trustEntry struct {
	cluster types.NamespacedName
	listen  netip.Addr
	domain  talos.TrustDomain
}

type trustListener struct {
	cancel context.CancelFunc
	done   chan struct{}
}

func (s *scope) trustEntry(id *identity, running *instance) trustEntry {
	entry := trustEntry{cluster: running.cluster, listen: running.config.ListenAddress, domain: id.trust}
	entry.domain.Names = []string{s.host(), running.config.AdvertiseAddress.String()}
	return entry
}

// serve adds or updates a cluster, and listens for it.
func (t *trustService) serve(ctx context.Context, key types.NamespacedName, entry trustEntry) error {
	t.changing.Lock()
	defer t.changing.Unlock()
	t.mu.Lock()
	if t.entries == nil {
		t.entries, t.listeners = map[types.NamespacedName]trustEntry{}, map[netip.Addr]*trustListener{}
	}
	t.entries[key] = entry
	t.mu.Unlock()

	err := t.adjust(ctx)[entry.listen]
	if errors.Is(err, syscall.EADDRINUSE) {
		return condition.Blocked("TrustPortInUse", "workers get their Talos certificates at %s, which is in use; stop the program that listens there, or give Moorage an address of its own",
			netip.AddrPortFrom(entry.listen, t.port)).Polled()
	}
	return err
}

// forget removes a cluster, and closes a listener that only it needed.
func (t *trustService) forget(key types.NamespacedName) {
	t.changing.Lock()
	defer t.changing.Unlock()
	t.mu.Lock()
	delete(t.entries, key)
	t.mu.Unlock()
	t.adjust(context.Background())
}

func (t *trustService) close() {
	t.changing.Lock()
	defer t.changing.Unlock()
	t.closeAllBut(nil)
}

// adjust makes the listeners those that the entries need, and returns why any is missing. A listener on every address
// cannot stand beside others on the same port, so it takes their place.
func (t *trustService) adjust(ctx context.Context) map[netip.Addr]error {
	wanted := map[netip.Addr]error{}
	for _, entry := range t.entries {
		wanted[entry.listen] = nil
	}
	if _, ok := wanted[everywhere]; ok {
		t.closeAllBut([]netip.Addr{everywhere})
		if wanted[everywhere] = t.listen(ctx, everywhere); wanted[everywhere] == nil {
			return nil
		}
	}
	t.closeAllBut(slices.Collect(maps.Keys(wanted)))
	for address := range wanted {
		if address != everywhere {
			wanted[address] = t.listen(ctx, address)
		}
	}
	return wanted
}

func (t *trustService) closeAllBut(keep []netip.Addr) {
	for address, listener := range t.listeners {
		if !slices.Contains(keep, address) {
			listener.cancel()
			<-listener.done
			delete(t.listeners, address)
		}
	}
}

func (t *trustService) listen(ctx context.Context, address netip.Addr) error {
	if old := t.listeners[address]; old != nil {
		select {
		case <-old.done:
		default:
			return nil
		}
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", netip.AddrPortFrom(address, t.port).String())
	if err != nil {
		return err
	}
	// The listener outlives this reconcile, and serves other clusters than the one in its logger.
	log := ctrl.Log.WithName("talos-trust")
	serving, cancel := context.WithCancel(ctrl.LoggerInto(context.Background(), log))
	done := make(chan struct{})
	t.listeners[address] = &trustListener{cancel: cancel, done: done}
	go func() {
		defer close(done)
		defer cancel()
		err := talos.ServeTrust(serving, listener, func(serverName string, caller netip.Addr) (*talos.TrustDomain, error) {
			return t.find(serving, address, serverName, caller)
		})
		if err != nil {
			log.Error(err, "Talos's certificate service stopped")
		}
	}()
	return nil
}

// find picks the cluster by the name that the worker dialled, or, if it dialled an address, by the worker's own.
func (t *trustService) find(ctx context.Context, at netip.Addr, serverName string, caller netip.Addr) (*talos.TrustDomain, error) {
	chosen := func(entry trustEntry) bool { return slices.Contains(entry.domain.Names, serverName) }
	if serverName == "" {
		clusters, err := t.clustersAt(ctx, caller)
		if err != nil {
			return nil, err
		}
		chosen = func(entry trustEntry) bool { return slices.Contains(clusters, entry.cluster) }
	}
	t.mu.RLock()
	defer t.mu.RUnlock()
	var found []talos.TrustDomain
	for _, entry := range t.entries {
		if (at == everywhere || at == entry.listen) && chosen(entry) {
			found = append(found, entry.domain)
		}
	}
	if len(found) != 1 {
		return nil, fmt.Errorf("%d clusters match", len(found))
	}
	return &found[0], nil
}

func (r *Reconciler) clustersAt(ctx context.Context, address netip.Addr) (clusters []types.NamespacedName, _ error) {
	var machines v1alpha1.ProxmoxMachineList
	err := r.client.List(ctx, &machines, client.MatchingFields{addressIndex: address.String()})
	for _, machine := range machines.Items {
		clusters = append(clusters, clusterOf(&machine))
	}
	return clusters, err
}

func indexAddresses(object client.Object) (addresses []string) {
	for _, given := range object.(*v1alpha1.ProxmoxMachine).Status.Addresses {
		if address, err := netip.ParseAddr(given.Address); err == nil {
			addresses = append(addresses, address.String())
		}
	}
	return addresses
}

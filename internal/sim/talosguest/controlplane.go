package talosguest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"slices"
	"sync"

	"moorage.dev/moorage/internal/sim"
)

const (
	// minControlPlaneMiB is the least that Talos states for a control-plane node.
	minControlPlaneMiB = 2048
	apiServerPort      = 6443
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

// controlPlane is a control-plane guest that has power.
type controlPlane struct {
	*guest
	all      *controlPlanes
	secrets  secrets
	address  netip.Addr
	floating []netip.Addr
}

// An etcdCluster is one control plane. Its members share one real API server, which each of them and the floating address lead to.
type etcdCluster struct {
	// dir holds its data. members are those that have joined, whether they run or not, by their last boot.
	dir     string
	members []*controlPlane
	// leader runs the programs and has the floating addresses, for as long as it runs.
	leader *controlPlane
	// api is set while the API server is ready.
	api *apiServer
	// hosting is held by the member that runs the programs.
	hosting sync.Mutex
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

func (a *controlPlanes) play(ctx context.Context, g *guest, machine sim.Machine) error {
	if machine.MemoryMiB < minControlPlaneMiB {
		return fmt.Errorf("%d MiB of memory is too little: a Talos control plane needs %d", machine.MemoryMiB, minControlPlaneMiB)
	}
	secrets, err := g.config.secrets()
	if err != nil {
		return err
	}
	i := slices.IndexFunc(g.network.addresses, netip.Addr.IsLoopback)
	if i < 0 {
		return fmt.Errorf("nothing can reach %v: a simulated control plane listens on loopback addresses only", g.network.addresses)
	}
	g.disk.inUse.Lock()
	defer g.disk.inUse.Unlock()
	p := &controlPlane{guest: g, all: a, secrets: secrets, address: g.network.addresses[i], floating: g.floatingAddresses(machine.NICs)}
	a.change(func() { a.running = append(a.running, p) })
	defer a.change(func() { a.running = slices.DeleteFunc(a.running, func(other *controlPlane) bool { return other == p }) })

	var loops sync.WaitGroup
	defer loops.Wait()
	loops.Go(func() { p.retry(ctx, "serving the Talos API", func() error { return p.serveTalosAPI(ctx) }) })
	if p.disk.etcd.Load() == nil {
		p.printf("etcd is waiting to join the cluster; on the first node, run `talosctl bootstrap`")
	}
	if a.await(ctx, p.join) {
		a.change(func() {})
		p.printf("etcd is running")
		p.runMember(ctx)
	}
	return nil
}

// join finds the other members as Talos does, by asking the API server at the cluster's endpoint.
func (p *controlPlane) join() bool {
	endpoint, _ := p.resolve(p.config.Cluster.ControlPlane.Endpoint.Hostname()) // No guest has the zero address.
	for _, other := range p.all.running {
		answers := other.serves() && (other.address == endpoint || other.leads() && slices.Contains(other.floating, endpoint))
		if answers && other.secrets.kubernetes.cert.Equal(p.secrets.kubernetes.cert) && other.secrets.etcd.cert.Equal(p.secrets.etcd.cert) {
			p.disk.etcd.CompareAndSwap(nil, other.disk.etcd.Load())
		}
	}
	c := p.disk.etcd.Load()
	if c == nil {
		return false
	}
	if i := slices.IndexFunc(c.members, func(m *controlPlane) bool { return m.disk == p.disk }); i >= 0 {
		c.members[i] = p
	} else {
		c.members = append(c.members, p)
	}
	return true
}

var errHasData = errors.New("etcd data directory is not empty")

// bootstrapEtcd makes a cluster of this node alone, even if there is another that it could have joined.
func (p *controlPlane) bootstrapEtcd() (err error) {
	p.all.change(func() {
		c := &etcdCluster{}
		if p.disk.etcd.Load() != nil {
			err = errHasData
		} else if c.dir, err = os.MkdirTemp("", "talos"); err == nil {
			p.all.clusters = append(p.all.clusters, c)
			p.disk.etcd.Store(c)
		}
	})
	return err
}

// quorum returns the members that run, or nil if they are no majority. It needs the lock.
func (p *controlPlane) quorum() []*controlPlane {
	c := p.disk.etcd.Load()
	if c == nil {
		return nil
	}
	up := slices.DeleteFunc(slices.Clone(p.all.running), func(other *controlPlane) bool { return !slices.Contains(c.members, other) })
	if 2*len(up) <= len(c.members) {
		return nil
	}
	return up
}

// leads holds an election if one is due. It needs the lock.
func (p *controlPlane) leads() bool {
	up, c := p.quorum(), p.disk.etcd.Load()
	if up != nil && !slices.Contains(up, c.leader) {
		c.leader = up[0]
	}
	return up != nil && c.leader == p
}

func (p *controlPlane) serves() bool { return p.quorum() != nil && p.disk.etcd.Load().api != nil }

func (p *controlPlane) api() *apiServer {
	p.all.mu.Lock()
	defer p.all.mu.Unlock()
	return p.disk.etcd.Load().api
}

func (p *controlPlane) runMember(ctx context.Context) {
	var loops sync.WaitGroup
	loops.Go(func() {
		p.all.while(ctx, p.leads, func(ctx context.Context) {
			p.retry(ctx, "running Kubernetes", func() error { return p.hostKubernetes(ctx) })
		})
	})
	loops.Go(func() { p.all.while(ctx, p.serves, func(ctx context.Context) { p.forward(ctx, p.address) }) })
	for _, address := range p.floating {
		loops.Go(func() {
			p.all.while(ctx, func() bool { return p.serves() && p.leads() }, func(ctx context.Context) {
				p.printf("took the floating address %s", address)
				p.forward(ctx, address)
			})
		})
	}
	loops.Go(func() { p.runKubelet(ctx) })
	loops.Go(func() { p.retry(ctx, "marking the Node", func() error { return p.markNode(ctx) }) })
	loops.Wait()
}

// forward leads from an address of the guest's to the API server, until ctx ends.
func (p *controlPlane) forward(ctx context.Context, address netip.Addr) {
	p.retry(ctx, "serving the Kubernetes API", func() error {
		listener, err := listen(ctx, address, apiServerPort)
		if err != nil {
			return err
		}
		defer func() { _ = listener.Close() }()
		defer context.AfterFunc(ctx, func() { _ = listener.Close() })()
		for {
			near, err := listener.Accept()
			if err != nil {
				return err
			}
			go p.relay(ctx, near)
		}
	})
}

func listen(ctx context.Context, address netip.Addr, port uint16) (net.Listener, error) {
	if !address.IsLoopback() {
		return nil, fmt.Errorf("%s is not a loopback address", address)
	}
	return new(net.ListenConfig).Listen(ctx, "tcp", netip.AddrPortFrom(address, port).String())
}

func (p *controlPlane) relay(ctx context.Context, near net.Conn) {
	defer func() { _ = near.Close() }()
	far, err := p.dialLoopback(ctx, cmp.Or(p.api(), &apiServer{}).address)
	if err != nil {
		return
	}
	defer context.AfterFunc(ctx, func() { _ = far.Close() })()
	go func() { _, _ = io.Copy(far, near); _ = far.Close() }()
	_, _ = io.Copy(near, far)
}

package talosguest

import (
	"context"
	"fmt"
	"net/netip"
	"slices"
	"sync"

	"moorage.dev/moorage/internal/sim"
)

const (
	// minControlPlaneMiB is the least that Talos states for a control-plane node.
	minControlPlaneMiB = 2048
	apiServerPort      = 6443
)

// controlPlane is a control-plane guest that has power.
type controlPlane struct {
	*guest
	all      *controlPlanes
	secrets  secrets
	address  netip.Addr
	floating []netip.Addr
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

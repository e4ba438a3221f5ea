package agent

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"time"

	"moorage.dev/moorage/internal/gateway/protocol"
)

const (
	beatPort = 16997
	// A change of holder is announced several times, since a broadcast may be lost, and then now and again.
	announcements    = 5
	announceInterval = 30 * time.Second
)

// router keeps the kernel forwarding, and takes part in the election.
type router struct {
	*agent
	socket   *net.UDPConn
	election *election
	// kernel is that of the last Config whose firewall stands.
	kernel *kernel

	self        beat
	unannounced int
	announcedAt time.Time
}

func (a *agent) route(ctx context.Context) error {
	socket, err := net.ListenUDP("udp4", &net.UDPAddr{Port: beatPort})
	if err != nil {
		return err
	}
	defer func() { _ = socket.Close() }()
	r := &router{agent: a, socket: socket}
	for ctx.Err() == nil {
		if config := a.config.Load(); config != nil {
			r.step(config)
		}
		r.listen(time.Now().Add(beatInterval))
	}
	return nil
}

// listen hears the peers until the deadline.
func (r *router) listen(deadline time.Time) {
	packet := make([]byte, 512)
	_ = r.socket.SetReadDeadline(deadline) // It fails only on a closed socket.
	for time.Now().Before(deadline) {
		size, err := r.socket.Read(packet)
		if err != nil || r.kernel == nil {
			continue
		}
		if b, ok := openBeat(r.kernel.config.PeerKey, packet[:size]); ok && b.Name != r.self.Name {
			r.election.hear(b, time.Now())
		}
	}
}

func (r *router) step(config *protocol.Config) {
	err := r.adopt(config)
	if k := r.kernel; k != nil {
		err = cmp.Or(err, k.carrier(), k.route())
		r.self.Name, r.self.Fitness = config.Name, r.fitness(config, err)
		err = cmp.Or(err, r.elect())
		packet := r.self.seal(k.config.PeerKey)
		for _, peer := range k.config.Peers {
			_, _ = r.socket.WriteToUDPAddrPort(packet, netip.AddrPortFrom(peer, beatPort)) // Silence is what tells of a failure.
		}
	}
	r.update(func(s *status) { s.routed, s.Holding, s.RoutingError = config.Version, r.self.Holding, text(err) })
}

func (r *router) adopt(config *protocol.Config) error {
	if r.kernel != nil && r.kernel.config.Version == config.Version {
		return nil
	}
	k, err := findLinks(config)
	if err != nil {
		return err
	}
	if err := k.forward(); err != nil {
		return err
	}
	if r.kernel == nil {
		// After an update, the addresses are still here.
		r.election, r.self.Holding = newElection(time.Now()), k.holding()
	}
	r.kernel = k
	return nil
}

func (r *router) fitness(config *protocol.Config, routing error) fitness {
	switch s, _ := r.current(); {
	case routing != nil:
		return cannotRoute
	case s.BalancingError != "" || s.balanced == "" && !r.self.Holding:
		return cannotBalance
	case config.Retiring:
		return retiring
	}
	return fit
}

func (r *router) elect() error {
	hold, contested := r.election.decide(r.self, len(r.kernel.config.Peers) > 0, time.Now())
	gained, err := r.kernel.hold(hold)
	r.self.Holding = hold
	if gained || contested {
		r.unannounced = announcements
	}
	if err != nil || !hold || r.unannounced == 0 && time.Since(r.announcedAt) < announceInterval {
		return err
	}
	r.unannounced, r.announcedAt = max(0, r.unannounced-1), time.Now()
	return r.kernel.announce()
}

package sim

import (
	"cmp"
	"slices"
	"time"
)

// haManager is what the HA manager knows. It runs a round only after something has changed.
type haManager struct {
	started, scheduled bool
	// states holds the guests that a round has seen: started, stopped, error or recovery.
	states map[int]string
	// requested holds the migrations that were asked for.
	requested map[int]*host
	// busy guests have a task. tried ones are not moved again for a rule until the configuration changes.
	busy, tried map[int]bool
	// moving is set during a migration. One at a time, so that each sees where the last one went.
	moving bool
}

// FenceHost plays HA after it has given up on a host: the host is powered off, as by its watchdog, and its
// managed guests go to others, without their local disks, where the next round starts them. A real cluster
// does this by itself after about two minutes. It panics if there is no such host.
func (s *Server) FenceHost(name string) {
	s.changeHost(name, func(h *host) {
		s.powerOffHost(h)
		for _, g := range s.guestsOn(h) {
			if s.managed(g) && s.manager.states[g.id] != "error" {
				s.manager.states[g.id] = "recovery"
			}
		}
		s.haChanged()
	})
}

// wish is the state that a guest's HA resource asks for.
func (s *Server) wish(g *guest) string {
	if state := s.ha.resources[g.id]["state"]; state != "" && state != "enabled" {
		return state
	}
	return "started"
}

func (s *Server) managed(g *guest) bool { return s.ha.resources[g.id] != nil && s.wish(g) != "ignored" }

// orHA hands a call for a managed guest to HA. The task only records the wish.
func orHA(state string, direct func(*call) (any, error)) func(*call) (any, error) {
	return func(c *call) (any, error) {
		g := c.guests[c.vmid()]
		if g == nil || !c.managed(g) {
			return direct(c)
		} else if c.params.flag("overrule-shutdown") {
			return nil, badParam("overrule-shutdown", "Not applicable for HA resources.")
		}
		kind := map[string]string{"started": "hastart", "stopped": "hastop"}[state]
		return c.askHA(kind, g, func() { c.ha.resources[g.id]["state"] = state }), nil
	}
}

func (c *call) askHA(kind string, g *guest, record func()) *task {
	return c.fork(kind, g.subject(), func(t *call) error {
		if err := t.work(0); err != nil {
			return err
		} else if !t.managed(g) || t.manager.states[g.id] == "error" {
			return failf("command 'ha-manager' failed: exit code 255")
		}
		record()
		t.haChanged()
		return nil
	})
}

func (s *Server) haChanged() {
	clear(s.manager.tried)
	s.wakeHA()
}

func (s *Server) wakeHA() {
	if s.latency.HARound <= 0 {
		s.haRound()
	} else if !s.manager.scheduled {
		s.manager.scheduled = true
		time.AfterFunc(s.latency.HARound, func() {
			s.lock()
			defer s.mu.Unlock()
			s.manager.scheduled = false
			s.haRound()
		})
	}
}

func (s *Server) haRound() {
	for _, id := range sortedKeys(s.ha.resources) {
		if s.noQuorum || s.closing.Err() != nil {
			return
		}
		s.manager.started = true
		if g := s.guests[id]; g != nil && s.managed(g) && !s.manager.busy[id] {
			s.manage(g)
		}
	}
}

// manage takes one step towards what is wished for a guest.
func (s *Server) manage(g *guest) {
	m, best, run := &s.manager, s.bestHost(g), s.wish(g) == "started"
	switch state := m.states[g.id]; {
	case state == "recovery" && best != nil:
		g.host = best
		delete(g.config, "lock")
	case state == "recovery", state == "error" && s.wish(g) != "disabled", g.host.offline:
		return
	}
	if m.states[g.id] = "stopped"; run {
		m.states[g.id] = "started"
	}
	target := m.requested[g.id]
	if target == nil && run && !m.tried[g.id] {
		target = best
	}
	switch {
	case target != nil && target != g.host:
		if !m.moving {
			s.haMigrate(g, target)
		}
	case run && !g.running():
		s.haTask("qmstart", g, func(t *call) error {
			err := t.withGuest((*call).start, startable)
			if err != nil && s.managed(g) && !g.running() && !g.host.off {
				m.states[g.id] = "error"
			}
			return err
		})
	case !run && g.running():
		s.haTask("qmstop", g, func(t *call) error {
			err := t.ifRunning((*call).stop)
			if err != nil && s.managed(g) && !g.host.off {
				m.states[g.id] = "error"
			}
			return err
		})
	}
}

// haMigrate moves a running guest only if it has no local disk.
func (s *Server) haMigrate(g *guest, target *host) {
	delete(s.manager.requested, g.id)
	s.manager.moving = true
	s.haTask("qmigrate", g, func(t *call) error {
		err := t.withGuest(func(t *call, g *guest) error { return t.migrate(g, target) }, unlockedConfig)
		s.manager.moving, s.manager.tried[g.id] = false, err != nil
		return err
	})
}

func (s *Server) haTask(kind string, g *guest, work func(*call) error) {
	s.manager.busy[g.id] = true
	s.asRoot(g).fork(kind, g.subject(), func(t *call) error {
		err := work(t)
		delete(s.manager.busy, g.id)
		s.wakeHA()
		return err
	})
}

// bestHost is where the rules or the group put a guest: its own host if that will do, else the one with
// the fewest managed guests. It is nil if none will.
func (s *Server) bestHost(g *guest) *host {
	resource := s.ha.resources[g.id]
	hosts := slices.DeleteFunc(slices.Clone(s.hosts), func(h *host) bool { return h.offline })
	preference := s.ha.groups[resource["group"]]
	for _, rule := range s.ha.rules {
		if rule.flag("disable") || !slices.Contains(rule.list("resources"), sidOf(g.id)) || len(s.ruleProblems(rule)) > 0 {
			continue
		}
		if rule["type"] == nodeAffinity {
			preference = rule
		} else {
			hosts = s.keepAffinity(g, rule, hosts)
		}
	}
	ranks := priorities(preference)
	rank := func(h *host) int {
		if priority, listed := ranks[h.Name]; listed {
			return priority
		}
		return -1
	}
	if preference.flag("strict") || preference.flag("restricted") {
		hosts = slices.DeleteFunc(hosts, func(h *host) bool { return rank(h) < 0 })
	}
	if len(hosts) == 0 {
		return nil
	}
	load := func(h *host) int {
		return len(slices.DeleteFunc(s.guestsOn(h), func(g *guest) bool { return !s.managed(g) }))
	}
	best := slices.MinFunc(hosts, func(a, b *host) int { return cmp.Or(rank(b)-rank(a), load(a)-load(b)) })
	stays := !resource.flagOr("failback", true) || preference.flag("nofailback")
	if slices.Contains(hosts, g.host) && (stays || rank(g.host) == rank(best)) {
		return g.host
	}
	return best
}

// keepAffinity narrows hosts to those without the rule's other guests, or to that of the first of them.
func (s *Server) keepAffinity(g *guest, rule values, hosts []*host) []*host {
	for _, sid := range rule.list("resources") {
		other := s.guests[vmidOf(sid)]
		switch {
		case other == nil || other.host.offline:
		case rule["affinity"] == "positive":
			return slices.DeleteFunc(hosts, func(h *host) bool { return h != other.host })
		case other != g:
			hosts = slices.DeleteFunc(hosts, func(h *host) bool { return h == other.host })
		}
	}
	return hosts
}

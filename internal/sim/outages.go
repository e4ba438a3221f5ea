package sim

import (
	"fmt"
	"maps"
	"slices"
)

// SetHostOnline cuts a host off from the cluster, or brings it back. Calls for an offline host get 595;
// it is listed as offline, and its guests and storages as unknown. Its guests and tasks run on.
// A host that was off boots, and starts its guests that have onboot. It panics if there is no such host.
func (s *Server) SetHostOnline(name string, online bool) {
	s.changeHost(name, func(h *host) {
		defer s.haChanged()
		if h.offline = !online; !online || !h.off {
			return
		}
		h.off = false
		for _, g := range s.guestsOn(h) {
			if g.config.flag("onboot") && !s.managed(g) {
				s.asRoot(g).guestTask("qmstart", (*call).start, startable)
			}
		}
	})
}

// PowerOffHost takes a host offline and ends its tasks and guests. Through the API it looks like one that
// is cut off. It panics if there is no such host.
func (s *Server) PowerOffHost(name string) { s.changeHost(name, s.powerOffHost) }

func (s *Server) powerOffHost(h *host) {
	h.offline, h.off = true, true
	for _, t := range slices.Clone(s.tasks.running) {
		if t.host == h.Name {
			t.interrupt()
			s.unlocked(func() { <-t.done })
		}
	}
	for _, g := range s.guestsOn(h) {
		if g.running() {
			s.powerOff(g)
		}
	}
}

// RemoveHost powers a host off and takes it out of the cluster with its local volumes, as pvecm delnode does.
// The configs of its guests stay, listed as unknown, until MoveGuestConfig or RemoveGuestConfig.
// It panics if there is no such host, or no other.
func (s *Server) RemoveHost(name string) {
	s.changeHost(name, func(h *host) {
		if len(s.hosts) == 1 {
			panic("sim: the last host cannot leave the cluster")
		}
		s.powerOffHost(h)
		s.hosts = slices.DeleteFunc(slices.Clone(s.hosts), func(other *host) bool { return other == h })
		maps.DeleteFunc(s.media, func(key mediumKey, _ *medium) bool { return key.host == name })
	})
}

// MoveGuestConfig gives a stopped guest to another host without its local disks, as an operator does with
// mv in /etc/pve. It panics if the guest runs, or if it or the host does not exist.
func (s *Server) MoveGuestConfig(vmid int, hostName string) {
	s.changeGuest(vmid, func(g *guest) {
		if g.running() || s.findHost(hostName) == nil {
			panic(fmt.Sprintf("sim: guest %d runs, or there is no host %q", vmid, hostName))
		}
		g.host = s.findHost(hostName)
	})
}

// RemoveGuestConfig makes a guest vanish and leaves its disks, as an operator does with rm in /etc/pve.
// It panics if there is no such guest.
func (s *Server) RemoveGuestConfig(vmid int) {
	s.changeGuest(vmid, func(g *guest) {
		if delete(s.guests, vmid); g.running() {
			s.powerOff(g)
		}
	})
}

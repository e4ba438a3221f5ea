package sim

import (
	"slices"
	"strings"
)

type host struct {
	Host
	// An offline host is cut off from the others. One that is off has also lost its guests and tasks.
	offline, off bool
}

func (h *host) address() string {
	for _, b := range h.Bridges {
		if ip, _, ok := strings.Cut(b.Address, "/"); ok {
			return ip
		}
	}
	return ""
}

func (h *host) memory() int64 { return int64(h.MemoryGiB) * gib }

func (s *Server) findHost(name string) *host {
	for _, h := range s.hosts {
		if h.Name == name {
			return h
		}
	}
	return nil
}

// localHost is the host that receives requests: the first that is online.
func (s *Server) localHost() *host {
	return s.hosts[max(0, slices.IndexFunc(s.hosts, func(h *host) bool { return !h.offline }))]
}

func (s *Server) guestsOn(h *host) (guests []*guest) {
	for _, id := range sortedKeys(s.guests) {
		if s.guests[id].host == h {
			guests = append(guests, s.guests[id])
		}
	}
	return guests
}

func (c *call) unknownTarget() error { return failf("no such cluster node '%s'", c.params["target"]) }

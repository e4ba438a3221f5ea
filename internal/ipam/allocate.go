package ipam

import (
	"iter"
	"net/netip"
	"slices"

	"go4.org/netipx"
)

// maxFreed bounds how many released addresses a pool remembers.
const maxFreed = 128

// A stock is all that decides which address a pool gives next.
type stock struct {
	// share is what the pool may give.
	share *netipx.IPSet
	// taken is what any pool of the segment has given.
	taken []netip.Addr
	// freed is what the pool last took back, oldest first. Neighbours' ARP caches and DNS may still know these.
	freed []netip.Addr
}

func (s stock) free() *netipx.IPSet { return without(s.share, setOf(s.taken...)) }

// allocate returns a free address for each wish, or the zero Addr once none is left. A wish for a free address is
// granted. The others, zero ones among them, are served in order.
func (s stock) allocate(wishes []netip.Addr) []netip.Addr {
	free := s.free()
	given := make([]netip.Addr, len(wishes))
	granted := map[netip.Addr]bool{}
	for i, wish := range wishes {
		if free.Contains(wish) && !granted[wish] {
			given[i], granted[wish] = wish, true
		}
	}
	next, stop := iter.Pull(s.rotation(without(free, setOf(given...))))
	defer stop()
	for i := range given {
		if !given[i].IsValid() {
			given[i], _ = next()
		}
	}
	return given
}

// rotation yields each free address once: those above any known to have been used, then the rest, and the freed last.
func (s stock) rotation(free *netipx.IPSet) iter.Seq[netip.Addr] {
	var below netipx.IPSetBuilder
	if used := intersection(s.share, setOf(slices.Concat(s.taken, s.freed)...)).Ranges(); len(used) > 0 {
		below.AddRange(netipx.IPRangeFrom(s.share.Ranges()[0].From(), used[len(used)-1].To()))
	}
	ahead := without(free, build(&below))
	ranges := slices.Concat(ahead.Ranges(), without(free, ahead, setOf(s.freed...)).Ranges())
	for i, addr := range s.freed {
		if free.Contains(addr) && !slices.Contains(s.freed[i+1:], addr) {
			ranges = append(ranges, netipx.IPRangeFrom(addr, addr))
		}
	}
	return func(yield func(netip.Addr) bool) {
		for _, r := range ranges {
			for addr := r.From(); r.Contains(addr); addr = addr.Next() {
				if !yield(addr) {
					return
				}
			}
		}
	}
}

// remember adds released addresses to the end of freed.
func remember(freed []netip.Addr, released ...netip.Addr) []netip.Addr {
	earlier := slices.DeleteFunc(slices.Clone(freed), setOf(released...).Contains)
	all := slices.Concat(earlier, released)
	return all[max(0, len(all)-maxFreed):]
}

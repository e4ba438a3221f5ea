package ipam

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	ipamv1 "sigs.k8s.io/cluster-api/api/ipam/v1beta2"

	"moorage.dev/moorage/api/v1alpha1"
	"moorage.dev/moorage/internal/condition"
)

const poolNotReady = ipamv1.IPAddressClaimReadyPoolNotReadyReason

// settled reports whether at most the pool's finalizer and status need a write.
func (s *snapshot) settled() bool {
	if s.pool != nil {
		ready := meta.FindStatusCondition(s.pool.Status.Conditions, v1alpha1.ReadyCondition)
		if ready == nil || ready.ObservedGeneration != s.pool.Generation || deleting(s.pool) {
			return false
		}
	}
	return len(s.discarded()) == 0 && !slices.ContainsFunc(s.leases, func(l *lease) bool { return !l.settled(s.pool) })
}

// trivial reports whether a pool has no claim, no address and no neighbour, so that a stale view of it decides nothing.
func (s *snapshot) trivial() bool {
	if s.pool == nil || deleting(s.pool) || len(s.leases)+len(s.unclaimed) > 0 || s.pool.Spec.Parent != "" {
		return false
	}
	for key, other := range s.pools {
		if key != s.key && s.pools.neighbours(s.pool, other) {
			return false
		}
	}
	return true
}

// discarded has the deleted IPAddresses that need no protection. One that merely lacks its claim stays, because the
// claim may be on its way from a backup, and a guest may be using the address.
func (s *snapshot) discarded() []*ipamv1.IPAddress {
	discarded := slices.Clone(s.unclaimed)
	for _, l := range s.leases {
		if l.address != nil && condition.Moving(l.address) {
			discarded = append(discarded, l.address)
		}
	}
	return slices.DeleteFunc(discarded, func(address *ipamv1.IPAddress) bool { return !deleting(address) })
}

// plan gives each waiting lease an offer or an obstacle, and sets the pool's counts as they will then be.
// It returns why the pool is not Ready, or nil.
func (s *snapshot) plan() error {
	queue := slices.DeleteFunc(slices.Clone(s.leases), func(l *lease) bool { return l.state() != waiting })
	if s.pool == nil {
		obstruct(queue, condition.Blocked(poolNotReady, "AddressPool %s does not exist in namespace %s; create it or name another pool",
			s.key.Name, s.key.Namespace))
		return nil
	}
	place := s.pools.standing(s.pool)
	supply := stock{share: place.share, taken: s.taken(), freed: freedBy(s.pool)}
	problem := place.refusal
	if closing := s.closing(); closing != nil {
		problem, supply.share = closing, setOf()
	}

	wishes := make([]netip.Addr, len(queue))
	for i, l := range queue {
		wishes[i] = l.wish()
	}
	offers := supply.allocate(wishes)
	for i, l := range queue {
		l.offer = offers[i]
	}
	unserved := slices.DeleteFunc(queue, func(l *lease) bool { return l.offer.IsValid() })
	s.pool.Status.Total = count(place.share)
	s.pool.Status.Used = s.used()
	s.pool.Status.Free = count(without(supply.free(), setOf(offers...)))

	switch {
	case problem != nil:
		obstruct(unserved, condition.Blocked(poolNotReady, "AddressPool %s is not Ready: %v", s.key.Name, problem))
		return problem
	case len(unserved) > 0:
		// Claims are not told how many wait, or each new one would rewrite all the others.
		shortage := describeShortage(place)
		obstruct(unserved, condition.Blocked(ipamv1.IPAddressClaimReadyPoolExhaustedReason, "AddressPool %s is exhausted: %s", s.key.Name, shortage))
		return condition.Blocked(ReasonExhausted, "%d more needed: %s", len(unserved), shortage)
	}
	return nil
}

func obstruct(leases []*lease, obstacle *condition.Problem) {
	for _, l := range leases {
		l.obstacle = obstacle
	}
}

func describeShortage(place standing) string {
	usage := fmt.Sprintf("%d of %[1]d addresses are in use", count(place.share))
	if carved := count(without(place.whole, place.share)); carved > 0 {
		usage += fmt.Sprintf(", and %d more are carved out for other pools", carved)
	}
	return fmt.Sprintf("%s; widen %s", usage, source(place.pool))
}

// taken includes the wishes of claims that cannot be served yet, such as a paused cluster's in the middle of a move.
func (s *snapshot) taken() []netip.Addr {
	taken := slices.Collect(maps.Keys(s.holders))
	for _, l := range s.leases {
		if l.address == nil && l.state() != waiting {
			taken = append(taken, l.wish())
		}
	}
	return taken
}

func (s *snapshot) used() int64 {
	used := int64(len(s.unclaimed))
	for _, l := range s.leases {
		if l.address != nil || l.offer.IsValid() {
			used++
		}
	}
	return used
}

// closing is set if the pool, or one that it is carved from, is being deleted.
func (s *snapshot) closing() *condition.Problem {
	if deleting(s.pool) {
		return condition.Blocked(reasonDeleting, "it is being deleted; name another pool")
	}
	for _, ancestor := range s.pools.lineage(s.pool) {
		if deleting(ancestor) {
			return condition.Blocked(reasonDeleting, "it is carved from pool %s, which is being deleted; name another pool or parent", ancestor.Name)
		}
	}
	return nil
}

// outstanding names the IPAddresses from the pool and from those carved out of it.
func (s *snapshot) outstanding() []string {
	var names []string
	for _, holders := range s.holders {
		for _, address := range holders {
			if key, _ := poolOf(address); slices.Contains(s.pools.lineage(s.pools[key]), s.pool) {
				names = append(names, address.Name)
			}
		}
	}
	slices.Sort(names)
	return names
}

// releasing has the addresses that go back to the pool in this pass.
func (s *snapshot) releasing() []netip.Addr {
	var addrs []netip.Addr
	for _, l := range s.leases {
		if l.state() == ending && l.address != nil {
			addrs = append(addrs, addrOf(l.address))
		}
	}
	for _, address := range s.discarded() {
		addrs = append(addrs, addrOf(address))
	}
	return addrs
}

package ipam

import (
	"net/netip"

	"go4.org/netipx"
)

func setOf(addrs ...netip.Addr) *netipx.IPSet {
	var set netipx.IPSetBuilder
	for _, addr := range addrs {
		set.Add(addr)
	}
	return build(&set)
}

func without(from *netipx.IPSet, removed ...*netipx.IPSet) *netipx.IPSet {
	var set netipx.IPSetBuilder
	set.AddSet(from)
	for _, other := range removed {
		set.RemoveSet(other)
	}
	return build(&set)
}

func isEmpty(set *netipx.IPSet) bool { return len(set.Ranges()) == 0 }

func build(builder *netipx.IPSetBuilder) *netipx.IPSet {
	set, _ := builder.IPSet() // The error only lists invalid inputs, which the set leaves out.
	return set
}
